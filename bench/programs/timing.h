/* SPDX-License-Identifier: MIT */
/*
 * The harness of every benchmark program. `PROGRAM CASE [BYTES [PAUSE_MS]]` repeats one step for a
 * while and prints the seconds that each took. `PROGRAM once` does an empty step and exits. If
 * BENCH_ALIGNMENTS is set, it instead prints the seconds of a step at each of many array offsets.
 * Only the main thread calls these functions, so they need no lock.
 */
#ifndef MICSIM_BENCH_TIMING_H
#define MICSIM_BENCH_TIMING_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SAMPLE_SECONDS 0.2
#define WARM_UP_STEPS 3
#define PAGE_BYTES 4096
#define ALIGNMENT_PASSES 5
#define STEPS_PER_ALIGNMENT 3

struct bench_case {
    const char *name;
    void (*set_up)(void); /* may be NULL */
    void (*step)(void);
};

/* The case's size, and four host arrays of it. */
static size_t bytes = 4096;
static char *arrays[4];

/* Returns the monotonic clock, in seconds. */
static inline double get_time_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/*
 * Call `step` repeatedly: in growing batches, or one at a time after a sleep of `pause_ms` if that
 * is not 0. Returns the mean seconds of a call.
 */
static inline double time_steps(void (*step)(void), int pause_ms)
{
    double seconds = getenv("BENCH_SECONDS") ? atof(getenv("BENCH_SECONDS")) : SAMPLE_SECONDS;
    double start = get_time_seconds();
    double elapsed = 0;
    long steps = 0;

    for (long batch = 1; get_time_seconds() - start < seconds; batch += pause_ms ? 0 : batch) {
        if (pause_ms) {
            usleep(pause_ms * 1000);
        }
        elapsed -= get_time_seconds();
        for (long i = 0; i < batch; i++) {
            step();
        }
        elapsed += get_time_seconds();
        steps += batch;
    }
    return elapsed / (double)steps;
}

/*
 * Print the shortest time of `step` at each offset of `arrays[0]` and `arrays[3]` from a page
 * boundary: every one up to 64 bytes on either side, and a sample of the rest. It makes several
 * passes, so that a brief load on the machine is not taken for a slow offset.
 */
static inline void print_alignment_times(void (*step)(void))
{
    static double best[PAGE_BYTES];
    char *first_page = arrays[0] + -(size_t)arrays[0] % PAGE_BYTES;
    char *last_page = arrays[3] + -(size_t)arrays[3] % PAGE_BYTES;

    for (int pass = 1; pass <= ALIGNMENT_PASSES; pass++) {
        for (int offset = 0; offset < PAGE_BYTES;
             offset += offset < 64 || offset >= PAGE_BYTES - 64 ? 1 : 32) {
            arrays[0] = first_page + offset;
            arrays[3] = last_page + offset;
            for (int i = 0; i < STEPS_PER_ALIGNMENT; i++) {
                double start = get_time_seconds();

                step();
                double elapsed = get_time_seconds() - start;

                best[offset] = best[offset] > 0 && best[offset] < elapsed ? best[offset] : elapsed;
            }
            if (pass == ALIGNMENT_PASSES) {
                printf("%.9g\n", best[offset]);
            }
        }
    }
}

/*
 * Run the case that the command line in `argc` and `argv` selects. `cases` starts with the empty
 * case and ends with a row of NULLs. Returns the exit status: 0, or 2 for an unknown case.
 */
static inline int bench_main(int argc, char **argv, const struct bench_case *cases)
{
    size_t slack_bytes = getenv("BENCH_ALIGNMENTS") ? 2 * PAGE_BYTES : 0;

    if (argc < 2 || strcmp(argv[1], "once") == 0) {
        cases->step();
        return 0;
    }
    while (cases->name && strcmp(cases->name, argv[1]) != 0) {
        cases++;
    }
    if (!cases->name) {
        return 2;
    }
    bytes = argc > 2 ? strtoul(argv[2], NULL, 10) : bytes;
    for (int i = 0; i < 4; i++) {
        arrays[i] = (char *)memset(malloc(bytes + slack_bytes), i + 1, bytes + slack_bytes);
    }
    if (cases->set_up) {
        cases->set_up();
    }
    for (int i = 0; i < WARM_UP_STEPS; i++) {
        cases->step();
    }
    if (slack_bytes > 0) {
        print_alignment_times(cases->step);
    } else {
        printf("%.9g\n", time_steps(cases->step, argc > 3 ? atoi(argv[3]) : 0));
    }
    return 0;
}

#endif
