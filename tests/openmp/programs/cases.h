/* SPDX-License-Identifier: MIT */
/* A program of several cases, of which its argument chooses one. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) \
    if (argc > 1 && strcmp(argv[1], #name) == 0) { \
        name(); \
        return 0; \
    }
