/* SPDX-License-Identifier: MIT */
/* Intel's maths library is the C library's here. */
#include <math.h>
