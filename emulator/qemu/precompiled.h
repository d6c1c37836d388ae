/* SPDX-License-Identifier: GPL-2.0-only */
/* What the build precompiles in place of qemu/osdep.h: the headers that most sources include. */
#include "qemu/osdep.h"

#include "block/block.h"
#include "hw/core/cpu.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"

#ifdef COMPILING_PER_TARGET
#include "cpu.h"
#include "exec/exec-all.h"
#endif
