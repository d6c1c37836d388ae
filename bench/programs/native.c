/* SPDX-License-Identifier: MIT */
/* The host by itself. */
#include "timing.h"

static void copy(void)
{
    memcpy(arrays[1], arrays[0], bytes);
    __asm__ volatile("" ::: "memory");
}

static void parallel(void)
{
#pragma omp parallel num_threads(236)
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    static const struct bench_case cases[] = {
        {"memcpy", NULL, copy}, {"parallel", NULL, parallel}, {NULL, NULL, NULL}};

    return bench_main(argc, argv, cases);
}
