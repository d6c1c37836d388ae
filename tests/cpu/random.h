/* SPDX-License-Identifier: MIT */
#ifndef MICSIM_TESTS_CPU_RANDOM_H
#define MICSIM_TESTS_CPU_RANDOM_H

#include <stdint.h>

static uint64_t random_state = 1;

static inline uint64_t random_bits(void)
{
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return random_state ^ random_state >> 29;
}

static inline unsigned random_below(unsigned limit)
{
    return (random_bits() >> 32) * limit >> 32;
}

#endif
