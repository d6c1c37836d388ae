"""OpenMP threads that take turns on a few kernel threads still behave as threads."""

import re

import pytest

COMMON_CASES = ["shared_cpu", "state", "spin_loop", "blocking_call", "constructs"]


@pytest.mark.parametrize("compiler, case, env", [
    *[(compiler, case, {}) for compiler in ("gcc", "clang22") for case in COMMON_CASES],
    *[("gcc", case, {})
      for case in ("state_236", "large_team", "signals", "fork", "host_threads")],
    ("gcc", "bound_cpus", {"MIC_ENV_PREFIX": "MIC", "MIC_KMP_AFFINITY": "scatter"}),
])
def test_threads_keep_their_semantics(run_case, compiler, case, env):
    result = run_case(compiler, "multiplexing.c", case, env=env)
    assert (result.stdout, result.stderr) == ("ok\n", "")


def test_crash_has_the_backtrace_of_its_thread(run_case):
    result = run_case("gcc", "multiplexing.c", "crash", status=1)
    assert re.search(r"write_through.* at multiplexing.c:\d+\n.*#1 OpenMP construct", result.stderr)


def test_timeout_shows_where_a_thread_waits(run_case):
    result = run_case("gcc", "multiplexing.c", "deadlock", env={"MICSIM_TIMEOUT": "1"}, status=1)
    assert re.search(r"wait_for_lock.* at multiplexing.c:\d+", result.stderr)
