/* SPDX-License-Identifier: MIT */
#include <cblas.h>

#include "mkl_types.h"
