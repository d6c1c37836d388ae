/* SPDX-License-Identifier: MIT */
/* The build precompiles this header, which takes longer to parse than most sources to compile. */
#include <glib.h>
