"""seeds.py TARGET DIRECTORY: write the valid inputs that a fuzzer starts from."""
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
CARD = 0x400000000000


def pack_message(kind, *args, body=b"", result=0):
    return struct.pack("<Ii3Q", kind, result, *args, *[0] * (3 - len(args))) + body


def pack_stream(choice, *messages):
    return choice + b"|~|".join(messages)


def pack_extents(*physical):
    return b"".join(struct.pack("<4Q", address, 0x3000, 1, 0) for address in physical)


def generate_host_messages():
    stack = CARD + 0x200000
    maps = (f"{CARD:x}-{CARD + 0x9000:x} r-xp 00000000 00:01 7 /bin/sink_loader\n"
            f"{stack:x}-{stack + 0x1000:x} rw-p 00000000 00:00 0 [stack]\n").encode()
    for signal, fault, address in (11, 6, stack - 8), (11, 16, 0), (8, -1, 0), (7, 4, CARD):
        registers = [stack] * 16 + [CARD + 0x1100]
        capture = struct.pack("<IiiiQ17Q", 5, signal, 1, fault, address, *registers)
        yield pack_stream(b"s", b"\1\0\0\0output", pack_message(33, 5),
                          pack_message(48, body=capture), pack_message(49, body=maps),
                          pack_message(50, stack, body=capture), pack_message(52, body=capture),
                          pack_message(51, signal))
    yield pack_stream(b"s", pack_message(51, 9, 1, 1 << 20))
    yield pack_stream(b"s", pack_message(53, 0, body=b"core"), pack_message(51, 3 << 8))
    yield pack_stream(b"m", pack_message(2, CARD, 2, body=pack_extents(0)),
                      pack_message(4, body=pack_extents(0xfd000)), pack_message(5), pack_message(5))
    yield pack_stream(b"p", pack_message(3, CARD, 1, body=pack_extents(0x1000)), pack_message(5))
    yield pack_stream(b"l", pack_message(6, CARD), pack_message(8, body=bytes(16)))
    yield pack_stream(b"l", pack_message(6, body=b"cannot open", result=-8))
    # Regression: fewer addresses than names.
    yield pack_stream(b"l", pack_message(6, CARD), pack_message(8, body=bytes(8)))


def generate_card_messages():
    for choice, count, strings in (b"s", 0, b"PATH=/x\0LD_X=1\0"), (b"p", 2, b"a\0b\0C=d\0"):
        yield pack_stream(choice, pack_message(16, body=strings), pack_message(17, count, 7),
                          pack_message(18, body=b"a"), pack_message(19, body=b"data"),
                          pack_message(32), pack_message(33), pack_message(20, 15),
                          pack_message(21), pack_message(22), pack_message(34))
    yield pack_stream(b"c", pack_message(2, 0x2000, 3), pack_message(4, 1),
                      pack_message(3, CARD, 0x1000), pack_message(2, 0x1000, 1, CARD),
                      pack_message(5, 1, CARD, 0x1000))
    yield pack_stream(b"c", pack_message(6, 2, body=b"x.so"), pack_message(8, body=b"a\0b\0"),
                      pack_message(7, 1), pack_message(9, CARD, 1 << 20, body=bytes(128)),
                      pack_message(10, 1))
    # Regressions: empty strings, a second start, and strings that do not end.
    yield pack_stream(b"p", pack_message(16), pack_message(16))
    yield pack_stream(b"p", pack_message(16, body=b"a\0"), pack_message(17, 9), pack_message(33),
                      pack_message(33))
    yield pack_stream(b"p", pack_message(16, body=b"a"), pack_message(17, 1), pack_message(32),
                      pack_message(33))
    # Regressions: no library; pins of far too much, and of nothing, which freed the extents.
    yield pack_stream(b"c", pack_message(7, 0))
    yield pack_stream(b"c", pack_message(3, CARD, 1 << 63))
    yield pack_stream(b"c", pack_message(3, CARD, 0x1000), pack_message(3, CARD, 0),
                      pack_message(3, CARD, 0x1000))


def generate_directives():
    """Each of the tests' own directives, with the lines that follow it."""
    for path in sorted((TESTS / "toolchain/programs").glob("*.c*")):
        for text in re.findall(r"^#pragma (?:offload|omp).*\n(?:.*\n){3}", path.read_text(), re.M):
            yield f'+1# 1 "a.c"\n#define N 2\nvoid f() {{\n{text}; }}\n'.encode()
    yield (b"c0__declspec(target(mic)) int a; __attribute__((target(mic), aligned(8))) int b;\n"
           b"#pragma offload_attribute(push, target(mic))\nregister i; char *s = R\"x(a)x\";\n"
           b"#pragma offload_attribute(pop)\n#pragma omp declare variant(f) match(kind(host))\n")
    # A function-like macro makes the driver run the preprocessor on the directive.
    yield b"c0#define N(x) x\nvoid f() {\n#pragma offload in(p : length(N(2)))\n; }\n"
    # Regression: a pragma that the preprocessor did not write.
    yield b"c0void f() {\n# pragma offload target(mic)\n; }\n"
    # Regression: a last name made the parser of shared declarations read past the last token.
    for padding in range(34):
        yield b"+1_Cilk_shared int a;" + b";" * padding + b" int b"
    yield (b"F1!dir$ define a = 2\n!dir$ if defined(__MIC__)\nx = 1\n!dir$ elseif (a .gt. 1)\n"
           b"!dir$ undefine a\n!dir$ else\n!dir$ endif\nend\n")
    for path in sorted((TESTS / "fortran").glob("*.[fF]*")):
        form = "f1" if path.suffix == ".f" else "F1"
        for text in re.findall(r"^.*(?:dir|dec)\$.*\n(?:.*\n){5}", path.read_text(), re.M | re.I):
            yield (form + text).encode()


def generate_binaries():
    with tempfile.TemporaryDirectory() as directory:
        def build_file(output, *command):
            subprocess.run([*command], cwd=directory, check=True)
            return Path(directory, output).read_bytes()

        Path(directory, "empty.s").write_text("")
        Path(directory, "fat.s").write_text("""
            .section .mic.unit; .ascii "1\\t0123456789abcdef\\ta.c\\tflag\\t-O2\\n"
            .section .mic.obj; .quad 1; .ascii "0123456789abcdef"; .quad 2f-1f
            1: .incbin "empty.o"; 2:
            .section .OffloadEntryNames.; .asciz "entry"
            .section .OffloadImage.; .long 1, 0; .quad 48, 48, 48, 56, 2f-1f; .asciz "a.image"
            1: .incbin "empty.o"; 2:
            .text; .globl f; f: ret
        """)
        build_file("empty.o", "as", "empty.s", "-o", "empty.o")
        yield build_file("fat_with_a_long_name.o", "as", "fat.s", "-o", "fat_with_a_long_name.o")
        yield build_file("a.a", "ar", "rcD", "a.a", "fat_with_a_long_name.o")
        yield build_file("thin.a", "ar", "rcDT", "thin.a", "fat_with_a_long_name.o")
        yield build_file("a.so", "gcc", "-shared", "-nostdlib", "-s", "empty.o", "-o", "a.so",
                         "-Wl,--no-as-needed,-z,noseparate-code,-z,norelro,-z,noexecstack", "-lm",
                         "-lc")


def generate_settings():
    for setting in """CARDS=2 MODEL=5110P CORES=61 MEMORY=64G ACCEL=tcg NUMA_NODE=0,0 CACHE_DIR=a
            EXPLAIN=0 REQUIRE_OFFLOAD=1 TIMEOUT=1000000.001 TIMEOUT=0.25 CRASH_DIR=a CHECK=1
            FAULT=sink-segv@3,link-down REPORT=a""".split():
        yield f"MICSIM_{setting}\n".encode()


if __name__ == "__main__":
    for number, seed in enumerate(globals()[f"generate_{sys.argv[1]}"]()):
        Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
