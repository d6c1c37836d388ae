"""For scripts/sanitize, which has built the objects."""
from harness import PREFIX, ROOT


def test_both_ends_of_the_rings_have_no_race(work):
    core = (PREFIX.parent / "meson/host-lib/core/libmicsim_core.so.p").glob("*.o")
    work.run("gcc", "-O1", "-g", "-fsanitize=thread", "-D_GNU_SOURCE", "-I", ROOT, "-rdynamic",
             *(ROOT / "tests/sanitize").glob("*.c"), *(ROOT / "sink/lib").glob("*.c"), *core,
             "-o", "rings")
    work.run("./rings")
