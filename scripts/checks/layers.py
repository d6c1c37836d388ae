# SPDX-License-Identifier: MIT
"""Report each #include that points up a layer, and each source file that is in no layer.

The arguments are the files to check. Run it from the root of the repository.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE_SUFFIXES = (".c", ".h", ".cpp", ".hpp", ".S", ".inc")
INCLUDE = re.compile(r'\s*#\s*include(?:_next)?\s*(["<])([^">]+)')
SEARCH_DIRECTORIES = [Path(), Path("host-lib/include")]

FIRMWARE = ["firmware/abi/", "firmware/scif/"]
PRINT = "host-lib/diagnostics/print.h"
PUBLIC = [*FIRMWARE, PRINT, "host-lib/include/"]
CORE = [*PUBLIC, "host-lib/diagnostics/", "host-lib/core/"]
TOOLCHAIN = ["host-lib/include/", "host-lib/diagnostics/", "toolchain/"]
EVERYTHING = [""]

OFFLOAD = "host-lib/offload/"
FRONTENDS = f"{OFFLOAD}frontends/"
# From the lowest layer to the highest.
OFFLOAD_ORDER = ["both_sides", "base", "data", "device", "diagnostics", "map_rules", "frontends",
                 "observers"]


def list_layers_below(name: str) -> list[str]:
    """Return the core's layers, and the directories before `name` in OFFLOAD_ORDER."""
    return CORE + [f"{OFFLOAD}{lower}/" for lower in OFFLOAD_ORDER[:OFFLOAD_ORDER.index(name)]]


FRONTEND_BASE = [*list_layers_below("frontends"), f"{FRONTENDS}gcc_abi/"]

# Each layer, and the path prefixes that it may include besides its own files. A layer that ends in
# "/" has all files below that directory, and one that ends in "/*" only those directly in it.
LAYERS: dict[str, list[str]] = {
    "firmware/abi/": [],
    "firmware/driver/": ["firmware/abi/"],
    "firmware/rom/": ["firmware/abi/"],
    "firmware/scif/": ["firmware/abi/"],
    "emulator/util/": [*FIRMWARE, PRINT],
    "emulator/": [*FIRMWARE, PRINT, "emulator/util/"],
    "images/linux/": [],
    "sink/": [*PUBLIC, "firmware/", "host-lib/scif/api/", f"{OFFLOAD}both_sides/"],
    "host-lib/include/": PUBLIC,
    "host-lib/diagnostics/": PUBLIC,
    "host-lib/core/": CORE,
    "host-lib/coi/": list_layers_below("device"),
    # These two are also compiled for the card, which has no core.
    "host-lib/scif/api/": PUBLIC,
    f"{OFFLOAD}both_sides/": PUBLIC,
    "host-lib/scif/": [*CORE, "host-lib/scif/api/"],
    **{f"{OFFLOAD}{name}/": list_layers_below(name)
       for name in ("base", "data", "device", "diagnostics", "map_rules", "observers")},
    f"{FRONTENDS}gcc_abi/": FRONTEND_BASE,
    f"{FRONTENDS}leo/": FRONTEND_BASE,
    f"{FRONTENDS}leo_fortran/": [*FRONTEND_BASE, f"{FRONTENDS}leo/"],
    f"{FRONTENDS}openacc/": FRONTEND_BASE,
    f"{FRONTENDS}openmp_api/": FRONTEND_BASE,
    f"{FRONTENDS}gomp/": [*FRONTEND_BASE, f"{FRONTENDS}openmp_api/"],
    f"{FRONTENDS}llvm/": [*FRONTEND_BASE, f"{FRONTENDS}openmp_api/"],
    f"{OFFLOAD}*": [*CORE, OFFLOAD],
    "toolchain/": TOOLCHAIN,
    "tools/": [*CORE, *TOOLCHAIN],
    "bench/": PUBLIC,
    "examples/": PUBLIC,
    "tests/": EVERYTHING,
}


def find_layer(path: Path) -> str | None:
    """Return the innermost key of LAYERS that contains `path`, or None."""
    candidates = [f"{path.parent}/*", *(f"{directory}/" for directory in path.parents)]
    return next((layer for layer in candidates if layer in LAYERS), None)


def resolve_include(source: Path, delimiter: str, name: str) -> Path | None:
    """Return the file of the repository that `source` includes as `name`, or None if external."""
    directories = ([source.parent] if delimiter == '"' else []) + SEARCH_DIRECTORIES
    for directory in directories:
        if (directory / name).is_file():
            return Path(os.path.relpath((directory / name).resolve()))
    return None


def check_file(path: Path) -> Iterator[str]:
    """Yield one message for each violation in `path`, which is relative to the root."""
    layer = find_layer(path)
    if not layer:
        yield f"{path}: {path.parent}/ is in no layer; add it to LAYERS in scripts/checks/layers.py"
        return
    for line_number, line in enumerate(path.read_text(errors="replace").split("\n"), 1):
        match = INCLUDE.match(line)
        header = resolve_include(path, match[1], match[2]) if match else None
        if (header and find_layer(header) != layer
                and not str(header).startswith(tuple(LAYERS[layer]))):
            yield f"{path}:{line_number}: the layer {layer} must not include {header}"


def main(paths: list[str]) -> int:
    messages = [message for path in paths if path.endswith(SOURCE_SUFFIXES)
                for message in check_file(Path(os.path.relpath(path)))]
    for message in messages:
        print(message)
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
