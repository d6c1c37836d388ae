"""For scripts/sanitize. The daemon has no stderr, so its findings are fetched from the card."""

SESSIONS = """
    set -e
    for status in 0 1; do ./work $status || [ $? = $status ]; done
    MICSIM_CRASH_DIR=crashes ./work 1 || [ $? = 1 ]
    MICSIM_FAULT=sink-hang MICSIM_TIMEOUT=1 ./work 0 || [ $? = 1 ]
    MIC_ENV_PREFIX=MIC MIC_MALLOC_ARENA_MAX=1 ./work 0
    [ "$(echo text | micsim exec -- cat)" = text ]
    micsim exec -- absent || [ $? = 127 ]
    micsim exec -- sh -c 'grep VmSize /proc/1/status; find /findings -type f -exec cat {} +' >card
"""


def test_daemon_and_sink_are_instrumented_and_find_nothing(work):
    work.build("work.c", """
        #include <dlfcn.h>
        #include <stdlib.h>
        int main(int argc, char **argv)
        {
            int crash = atoi(argv[1]), instrumented = 0;
        #pragma offload target(mic)
            instrumented = crash ? *(volatile int *)8 : !!dlsym(RTLD_DEFAULT, "__asan_init");
            return instrumented && dlsym(RTLD_DEFAULT, "__asan_init") ? 0 : 2;
        }""", "-D_GNU_SOURCE")
    work.run("micsim", "run", "--", "sh", "-c", SESSIONS, timeout=300)
    size, *findings = (work.path / "card").read_text().splitlines()
    assert int(size.split()[1]) > 1 << 30, "the daemon has no shadow memory"
    assert not findings, "\n".join(findings)
