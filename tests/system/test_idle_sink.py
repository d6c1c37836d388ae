"""A sink thread between calls spins, then monitors its ring, and then sleeps."""

import pytest


@pytest.fixture(scope="module")
def program(module_work):
    return module_work.build("idle.c", r"""
        #define _GNU_SOURCE
        #include <assert.h>
        #include <pthread.h>
        #include <sched.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include <time.h>
        #include <unistd.h>

        /* The pauses end in each phase of the sink's wait, and near the end of each. */
        static void *call_after_pauses(void *argument)
        {
            static const int pauses_us[] = {0, 350, 3000, 24500, 30000};
            unsigned int seed = (size_t)argument;
            int count = 0, is_bound = seed > 0;

            for (int i = 0; i < 50; i++) {
                usleep(pauses_us[i % 5] + rand_r(&seed) % (100 + pauses_us[i % 5] / 20));
        #pragma offload target(mic) in(is_bound)
                {
                    cpu_set_t cpus;

                    CPU_ZERO(&cpus);
                    CPU_SET(1, &cpus);
                    count += !is_bound || sched_setaffinity(0, sizeof(cpus), &cpus) == 0;
                }
                assert(count == i + 1);
            }
            return NULL;
        }

        static double get_sink_cpu_seconds(void)
        {
            struct timespec used;

        #pragma offload target(mic) out(used)
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
            return used.tv_sec + used.tv_nsec * 1e-9;
        }

        int main(int argc, char **argv)
        {
            pthread_t threads[4];

            if (strcmp(argv[1], "one_thread") == 0) {
                call_after_pauses(NULL);
            } else if (strcmp(argv[1], "one_cpu") == 0) {
                for (size_t i = 0; i < 4; i++)
                    pthread_create(&threads[i], NULL, call_after_pauses, (void *)(i + 1));
                for (size_t i = 0; i < 4; i++)
                    pthread_join(threads[i], NULL);
            } else {
                double start = get_sink_cpu_seconds();

                for (int i = 0; i < 50; i++) {
                    usleep(20000);
                    get_sink_cpu_seconds();
                }
                assert(get_sink_cpu_seconds() - start < 0.5);
            }
            puts("ok");
        }
        """, "-pthread")


@pytest.mark.parametrize("case", ["one_thread", "one_cpu"])
def test_a_call_completes_after_any_pause(work, program, case):
    assert work.run(program, case).stdout == "ok\n"


def test_pauses_are_not_cpu_time_of_the_thread(work, program):
    assert work.run(program, "cpu_time").stdout == "ok\n"
