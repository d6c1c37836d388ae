/* SPDX-License-Identifier: GPL-2.0-only */
/* The build precompiles these headers, which take longer to parse than most sources to compile. */
#include "qemu/osdep.h"

#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "target/i386/cpu.h"
