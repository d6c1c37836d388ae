# SPDX-License-Identifier: MIT
"""Building the benchmark programs, for micsim and for each peer, when a row first needs them."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "bench" / "programs"
APPLICATIONS = ROOT / "bench" / "applications"
WORK = ROOT / "build" / "bench"
BIN = ROOT / "build" / "bin"

# The programs that are built both for micsim and, as NAME-fallback, by plain GCC. tsan-NAME
# adds -fsanitize=thread.
PORTABLE_SOURCES = {"card-code": SOURCES / "card_code.c",
                    "conjugate-gradient": APPLICATIONS / "conjugate_gradient.c",
                    "monte-carlo": APPLICATIONS / "monte_carlo.cpp",
                    "shallow-water": APPLICATIONS / "shallow_water.f90"}
COMPILERS = {".c": ("mic-cc", "gcc"), ".cpp": ("mic-c++", "g++"), ".f90": ("mic-fc", "gfortran")}

Argument = str | Path


def run_command(*command: Argument, env: dict[str, str] | None = None) -> str:
    """Run a command in the work directory, with default settings, and return its output."""
    clean = {name: value for name, value in os.environ.items()
             if not name.startswith(("MICSIM_", "OMP_", "GOMP_")) or name == "MICSIM_CACHE_DIR"}
    clean["PATH"] = f"{BIN}:{clean['PATH']}"
    WORK.mkdir(exist_ok=True)
    return subprocess.run(command, cwd=WORK, env=clean | (env or {}), check=True, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=900).stdout


@functools.cache
def get_cached_directory(script: str) -> Path:
    return Path(run_command(ROOT / script).strip())


def write_entries(count: int) -> Path:
    """A program that runs each of its many regions once."""
    functions = "".join(f"void f{i}(int x) {{\n#pragma offload target(mic)\nx++;\n}}\n"
                        for i in range(count))
    calls = "".join(f"f{i}(0);\n" for i in range(count))
    WORK.mkdir(exist_ok=True)
    path = WORK / f"entries-{count}.c"
    path.write_text(f"{functions}int main(void) {{\n{calls}}}\n")
    return path


def get_build_commands(name: str) -> list[list[Argument]]:
    def compile_to(output: str, compiler: Argument, source: Argument,
                   *flags: Argument) -> list[Argument]:
        return [compiler, "-O2", SOURCES / source, "-o", output, *flags]

    if source := PORTABLE_SOURCES.get(name.removesuffix("-fallback").removeprefix("tsan-")):
        driver, compiler = COMPILERS[source.suffix]
        options = ["-fopenmp", "-lm", *(["-fsanitize=thread"] if name.startswith("tsan-") else [])]
        if name.endswith("-fallback"):
            return [compile_to(name, compiler, source, "-foffload=disable", *options)]
        return [compile_to(name, driver, source, *options)]
    if name.startswith("entries-"):
        return [["mic-cc", write_entries(int(name.split("-")[1])), "-o", name]]
    if name == "llvm":
        clang = get_cached_directory("scripts/lib/clang-22") / "bin" / "clang"
        return [compile_to(name, clang, "target.c", "-fopenmp",
                           "-fopenmp-targets=x86_64-pc-linux-gnu")]
    if name == "gcc-emulator":
        libraries = get_cached_directory("bench/gcc-emulator")
        headers = get_cached_directory("scripts/lib/gcc-source") / "liboffloadmic/include/coi"
        flags = [f"-I{headers}", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-rdynamic"]
        return [compile_to(name, "gcc", "coi.c", *flags, "-lcoi_host"),
                compile_to(f"{name}.sink", "gcc", "coi_sink.c", *flags, "-lcoi_device")]
    micsim_commands: dict[str, list[list[Argument]]] = {
        "native": [compile_to(name, "gcc", "native.c", "-fopenmp")],
        "c": [compile_to(name, "mic-cc", "leo.c", "-fopenmp")],
        "static": [compile_to(name, "mic-cc", "leo.c", "-fopenmp", "-DWITH_STATIC")],
        "scale": [compile_to(name, "mic-cc", "scale.c", "-pthread")],
        "intrinsics": [compile_to(name, "mic-cc", "intrinsics.c")],
        "shared": [compile_to(name, "mic-cc", "shared.c")],
        "scif": [compile_to(name, "mic-cc", "scif.c", "-lscif")],
        "c++": [["mic-c++", "-O2", "-fopenmp", "-x", "c++", SOURCES / "leo.c", "-o", name]],
        "fortran": [compile_to(name, "mic-fc", "leo.f90", "-fopenmp")],
        "openmp": [compile_to(name, "mic-cc", "target.c", "-fopenmp")],
        "coi": [compile_to(name, "mic-cc", "coi.c", "-lcoi_host"),
                compile_to(f"{name}.sink", "mic-cc", "coi_sink.c", "-mmic", "-rdynamic",
                           "-lcoi_device")],
    }
    return micsim_commands[name]


@functools.cache
def build_program(name: str) -> Path:
    for command in get_build_commands(name):
        run_command(*command)
    return WORK / name
