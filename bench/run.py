# SPDX-License-Identifier: MIT
"""The rows of the benchmark. Exits with 1 if a floor is missed."""

import argparse
import functools
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator

from programs import SOURCES, Argument, build_program
from samplers import (MIB, pin_to_one_core, sample_alignments, sample_best_wait_policy, sample_case,
                      sample_command, sample_cpu_time, sample_first_boot, sample_per_card,
                      sample_per_entry, sample_stock_boot, sample_workloads)
from table import Peer, Row, Sampler, measure_row

INTERFACES = ["c", "c++", "fortran", "openmp", "coi"]
WORKLOADS = ["float/scalar", "float/sse2", "float/avx2", "float/libm", "memory/memset",
             "memory/memcpy", "memory/first-touch", "integer/recursion", "integer/qsort",
             "integer/text", "integer/hash-table", "integer/sieve"]


def sample_each_interface(*arguments: object,
                          wrapper: list[Argument] | None = None) -> dict[str, Sampler]:
    return {name: sample_case(name, *arguments, wrapper=wrapper or []) for name in INTERFACES}


def list_call_rows() -> Iterator[Row]:
    yield Row("Empty offload, back to back", sample_each_interface("empty"),
              [Peer("GCC emulator", sample_case("gcc-emulator", "empty"), floor=200),
               Peer("LLVM host", sample_case("llvm", "empty"), 1, 4)])
    yield Row("Empty offload on one host core",
              sample_each_interface("empty", wrapper=pin_to_one_core()),
              [Peer("GCC emulator", sample_case("gcc-emulator", "empty", wrapper=pin_to_one_core()),
                    30, 100)])
    yield Row("Empty offload after 10 ms of idleness", sample_each_interface("empty", 4096, 10),
              [Peer("GCC emulator", sample_case("gcc-emulator", "empty", 4096, 10), 3, 10)])
    yield Row("Region with 3 × 4 KiB in and 4 KiB out", sample_each_interface("small"),
              [Peer("GCC emulator", sample_case("gcc-emulator", "small"), floor=100),
               Peer("LLVM host", sample_case("llvm", "small"), 1, 2)])
    yield Row("SCIF message and its answer", {"scif": sample_case("scif", "empty")},
              [Peer("GCC emulator", sample_case("gcc-emulator", "empty"))])
    yield Row("Empty 236-thread parallel region on a 5110P",
              {"c": sample_case("c", "parallel", MICSIM_MODEL="5110P")},
              [Peer("host threads", sample_case("native", "parallel"), 1, 3)])


def list_copy_rows() -> Iterator[Row]:
    for size in (1, 64):
        for name, direction in [("in", "to"), ("out", "from")]:
            yield Row(f"Copy of {size} MiB {direction} an existing buffer",
                      sample_each_interface(name, size * MIB)
                      | {"scif": sample_case("scif", name, size * MIB)},
                      [Peer("memcpy", sample_case("native", "memcpy", size * MIB), 0.7, 0.95)])
    yield Row("Region that allocates and fills 64 MiB",
              {name: sample_case(name, "fill", 64 * MIB) for name in ("c", "fortran", "openmp")},
              [Peer("LLVM host", sample_case("llvm", "fill", 64 * MIB), 1, 3)])
    yield Row("Copy of 64 MiB to a marked static array", {"c": sample_case("static", "static")},
              [Peer("a buffer", sample_case("c", "in", 64 * MIB), 0.5, 1)])


def list_alignment_rows() -> Iterator[Row]:
    for case, direction in [("in", "to"), ("out", "from")]:
        yield Row(f"Copy of 1 MiB {direction} a buffer, at the worst alignment",
                  {name: sample_alignments(name, case, max) for name in ("coi", "scif")},
                  [Peer("memcpy", sample_alignments("native", "memcpy", statistics.median),
                        1 / 1.4, 1 / 1.05)])


def list_start_rows() -> Iterator[Row]:
    def sample_start(name: str, wrapper: list[Argument] | None = None, **env: str) -> Sampler:
        return sample_command(lambda: [build_program(name), "once"], wrapper or [], 5,
                              BENCH_SINK=f"{name}.sink", **env)

    yield Row("Start to exit, card already up",
              {name: sample_start(name, ["micsim", "run", "--"]) for name in INTERFACES},
              [Peer("LLVM host", sample_start("llvm"), 1, 2)], samples=3)
    yield Row("Start to exit, private mini", {name: sample_start(name) for name in INTERFACES},
              [Peer("LLVM host", sample_start("llvm"), 1 / 3, 1)], samples=3)
    yield Row("Start to exit, `micsim exec true` and `micinfo` on a private mini",
              {"exec": sample_command(lambda: ["micsim", "exec", "true"]),
               "micinfo": sample_command(lambda: ["micinfo"])},
              [Peer("LLVM host", sample_start("llvm"), 1 / 12, 1 / 4)], samples=3)
    yield Row("Start to exit, private 5110P", {"c": sample_start("c", MICSIM_MODEL="5110P")},
              [Peer("LLVM host", sample_start("llvm"), 1 / 30, 1 / 12)], samples=3)


def list_stock_rows() -> Iterator[Row]:
    yield Row("First boot of a 5110P, nothing cached", {"c": sample_first_boot("5110P")},
              [Peer("stock QEMU", sample_stock_boot(240), 6, 20)], samples=1)
    for title, group, floor, goal, native_goal in [
            ("Floating point", "float", 5, 10, None),
            ("memset, memcpy and first touch", "memory", 5, None, 1 / 1.5),
            ("Integer and call-heavy code", "integer", 1, 2, None)]:
        yield Row(f"{title} (geometric mean)", {"card": sample_workloads("card", group)},
                  [Peer("stock QEMU", sample_workloads("stock", group), floor, goal),
                   Peer("native", sample_workloads("native", group), goal=native_goal)], samples=3)


def list_cpu_rows() -> Iterator[Row]:
    for title, prefix, floor, goal in [("Card code (geometric mean)", "", 1.25, 1.05),
                                       *((f"Card code: {name}", name, 2, 1.3)
                                         for name in WORKLOADS)]:
        yield Row(title, {"card": sample_workloads("card", prefix)},
                  [Peer("native", sample_workloads("native", prefix), 1 / floor, 1 / goal)],
                  samples=3)


def make_card_code_row(title: str, floor: float, goal: float, *arguments: object) -> Row:
    """`floor` and `goal` are how many times the host fallback's time the case may take."""
    return Row(title, {"openmp": sample_case("card-code", *arguments)},
               [Peer("host fallback", sample_best_wait_policy(sample_case, "card-code", *arguments),
                     1 / floor, 1 / goal)])


def list_instruction_rows() -> Iterator[Row]:
    for title, case in [("long double", "long-double"), ("AVX2 gathers", "gather"),
                        ("crc32", "crc32"), ("pdep", "pdep"), ("fmod", "fmod"),
                        ("random updates over 1 GiB", "random-updates")]:
        yield make_card_code_row(f"Card code: {title}", 2, 1.2, case)


def list_thread_rows() -> Iterator[Row]:
    for title, case, size in [("n-body forces", "n-body", MIB),
                              ("a triad over 3 × 32 MiB", "long-triad", 32 * MIB),
                              ("random reads of 64 MiB", "random-reads", 64 * MIB)]:
        yield make_card_code_row(f"Threaded region: {title}", 1.5, 1.1, case, size)
    yield make_card_code_row("Short parallel region over 20,000 elements", 1.5, 0.5,
                             "short-triad", MIB)
    for title, case in [("thread creations", "create-threads"), ("signal deliveries", "signals"),
                        ("nested parallel regions", "nested")]:
        yield make_card_code_row(f"50 {title} on the card", 10, 4, case)


APPLICATIONS = [("shallow water in Fortran", "shallow-water"),
                ("Monte Carlo in C++", "monte-carlo"),
                ("conjugate gradients in C", "conjugate-gradient")]


def list_application_rows() -> Iterator[Row]:
    for title, name in APPLICATIONS:
        fallback = sample_best_wait_policy(sample_cpu_time, name)
        yield Row(f"CPU time of an application: {title}", {"openmp": sample_cpu_time(name)},
                  [Peer("host fallback", fallback, 1 / 2, 1 / 1.2)], samples=9)
        yield Row(f"CPU time under MICSIM_CHECK=1: {title}",
                  {"openmp": sample_cpu_time(name, MICSIM_CHECK="1")},
                  [Peer("host fallback", fallback, 1 / 6, 1 / 3)], samples=1)


def list_report_rows() -> Iterator[Row]:
    for title, name, case in [("512 bytes in and out", "openmp", "update"),
                              ("3 × 4 KiB in and 4 KiB out", "c", "small"),
                              ("3 × 4 KiB in and 4 KiB out, by COI", "coi", "small")]:
        yield Row(f"MICSIM_REPORT on a region with {title}",
                  {name: sample_case(name, case, MICSIM_REPORT="report.json")},
                  [Peer("no report", sample_case(name, case), 1 / 1.5, 1 / 1.1)], samples=15)


def list_profile_rows() -> Iterator[Row]:
    for title, name in APPLICATIONS:
        yield Row(f"CPU time under MICSIM_PROFILE=1: {title}",
                  {"openmp": sample_cpu_time(name, MICSIM_PROFILE="1")},
                  [Peer("no profile", sample_cpu_time(name), 1 / 1.15, 1 / 1.025)], samples=9)
    yield Row("MICSIM_PROFILE=1 on a stencil that sends 4 MiB again in each region",
              {"openmp": sample_case("openmp", "stencil", 4 * MIB, MICSIM_PROFILE="1")},
              [Peer("no profile", sample_case("openmp", "stencil", 4 * MIB), 1 / 1.15, 1 / 1.025)],
              samples=15)


def list_checker_rows() -> Iterator[Row]:
    """A sample outlasts the quarter second that the checker allows its lookahead processes."""
    for title, arguments in [("a stencil over 4 MiB", ("stencil", 4 * MIB)),
                             ("a region with 3 × 4 KiB in and 4 KiB out", ("small", 4096))]:
        yield Row(f"MICSIM_CHECK=1 on {title}",
                  {"openmp": sample_case("openmp", *arguments, MICSIM_CHECK="1",
                                         BENCH_SECONDS="1.5")},
                  [Peer("unchecked", sample_case("openmp", *arguments), 1 / 10, 1 / 2)], samples=3)
    yield Row("MICSIM_CHECK=1 on a region that writes one element of a resident 64 MiB array",
              {"openmp": sample_case("card-code", "one-element", 64 * MIB, MICSIM_CHECK="1",
                                     BENCH_SECONDS="1.5")},
              [Peer("unchecked", sample_case("card-code", "one-element", 64 * MIB), 1 / 10, 1 / 3)],
              samples=3)


def list_race_rows() -> Iterator[Row]:
    """GCC's runtime does not see libgomp's barriers, so the host fallback has false reports."""
    sample_silently = functools.partial(sample_case, TSAN_OPTIONS="report_bugs=0")
    for title, *arguments in [("n-body forces", "n-body", MIB),
                              ("a triad over 3 × 32 MiB", "long-triad", 32 * MIB),
                              ("a short parallel region", "short-triad", MIB)]:
        yield Row(f"Card code under -fsanitize=thread: {title}",
                  {"openmp": sample_case("tsan-card-code", *arguments)},
                  [Peer("host fallback",
                        sample_best_wait_policy(sample_silently, "tsan-card-code", *arguments),
                        1 / 2, 1)], samples=3)


def list_intrinsic_rows() -> Iterator[Row]:
    for case in ("fmadd", "gather", "loadunpack", "mask", "packstore"):
        yield Row(f"Knights Corner's intrinsics: {case}", {"c": sample_case("intrinsics", case)},
                  [Peer("AVX2", sample_case("intrinsics", f"{case}-avx2"))])


def list_shared_memory_rows() -> Iterator[Row]:
    for page_count in (1, 1000):
        yield Row(f"_Cilk_offload that changes {page_count} of the pages of 256 MiB",
                  {"c": sample_case("shared", page_count, 256 * MIB)},
                  [Peer("of 4 MiB", sample_case("shared", page_count, 4 * MIB))], samples=3)


def list_scale_rows() -> Iterator[Row]:
    """The time for each unit of work, at the usual amount and at ten times that."""
    samplers: list[tuple[str, Callable[[int], Sampler], int]] = [
        ("mappings", lambda count: sample_case("scale", "mappings", count), 2000),
        ("entries", sample_per_entry, 100),
        ("host threads", lambda count: sample_case("scale", "threads", count), 8),
        ("lines of output", lambda count: sample_case("scale", "output", count), 10000),
        ("concurrent cards", sample_per_card, 4)]
    for unit, sampler, usual in samplers:
        yield Row(f"Scaling: each of {10 * usual} {unit}", {"c": sampler(10 * usual)},
                  [Peer(f"each of {usual}", sampler(usual), goal=1)], samples=3)


def list_compiler_rows() -> Iterator[Row]:
    def sample_compilation(compiler: str, source: str) -> Sampler:
        return sample_command(lambda: [compiler, "-O2", "-fopenmp", "-c", SOURCES / source], runs=3)

    for name, driver, compiler, source in [("c", "mic-cc", "gcc", "leo.c"),
                                           ("c++", "mic-c++", "g++", "leo.c"),
                                           ("fortran", "mic-fc", "gfortran", "leo.f90"),
                                           ("openmp", "mic-cc", "gcc", "target.c")]:
        yield Row(f"Compiling a file with regions ({name})",
                  {name: sample_compilation(driver, source)},
                  [Peer(compiler, sample_compilation(compiler, source), 1 / 2.5, 1 / 1.5)],
                  samples=3)
    yield Row("Compiling a file without regions", {"c": sample_compilation("mic-cc", "native.c")},
              [Peer("gcc", sample_compilation("gcc", "native.c"), 1 / 1.2, 1 / 1.05)], samples=3)


GROUPS = {"calls": list_call_rows, "copies": list_copy_rows, "alignments": list_alignment_rows,
          "start": list_start_rows, "stock": list_stock_rows, "cpu": list_cpu_rows,
          "instructions": list_instruction_rows, "threads": list_thread_rows,
          "applications": list_application_rows, "checker": list_checker_rows,
          "report": list_report_rows, "scaling": list_scale_rows, "compiling": list_compiler_rows,
          "races": list_race_rows, "profile": list_profile_rows,
          "intrinsics": list_intrinsic_rows, "shared": list_shared_memory_rows}


def select_rows(patterns: list[str]) -> Iterator[tuple[str, Row]]:
    """A pattern is the name of a group, or else a part of a title. No pattern selects every row."""
    title_parts = [pattern.lower() for pattern in patterns if pattern not in GROUPS]
    for group, list_rows in GROUPS.items():
        for row in list_rows():
            if (not patterns or group in patterns
                    or any(part in row.title.lower() for part in title_parts)):
                yield group, row


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--list", action="store_true", help="print the rows without measuring them")
    parser.add_argument("patterns", nargs="*", metavar="PATTERN",
                        help=f"a part of a title, or a group: {', '.join(GROUPS)}")
    arguments = parser.parse_args()
    rows = list(select_rows(arguments.patterns))
    if not rows:
        parser.error(f"no row matches {arguments.patterns}")
    if arguments.list:
        print("\n".join(f"{group:<14}{row.title}" for group, row in rows))
        return 0
    missed = 0
    for _, row in rows:
        try:
            missed += measure_row(row)
        except subprocess.SubprocessError as error:
            print(f"\n{row.title}\n  {error}")
            missed += 1
    print(f"\n{missed} floors missed")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
