/* SPDX-License-Identifier: MIT */
/* The compiler's own omp.h, and the kmp_* calls that Intel's declared too. */
#include_next <omp.h>

#include "micsim_kmp.h"
