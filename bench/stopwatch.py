# SPDX-License-Identifier: MIT
"""stopwatch.py RUNS COMMAND...: print the seconds that each run of the command takes."""

import os
import sys
import time

# Lets the card of the run before go idle or go away.
PAUSE_SECONDS = 0.1

for _ in range(int(sys.argv[1])):
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ,
                            file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
    if os.waitpid(child, 0)[1] != 0:
        sys.exit(f"{sys.argv[2]} failed")
    print(time.perf_counter() - start)
