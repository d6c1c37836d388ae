/* SPDX-License-Identifier: GPL-2.0-only */
/* MICSIM_OP_MONITOR: a virtual CPU waits for a host thread's futex, as MWAIT does for a store. */
#ifndef MICSIM_EMULATOR_MONITOR_H
#define MICSIM_EMULATOR_MONITOR_H

#include "emulator/card.h"

/*
 * Block the current CPU while `*word` equals `value`, for up to `timeout_ns`. Returns 0, possibly
 * early, or -EOPNOTSUPP. The caller holds the big QEMU lock, which this releases temporarily.
 */
int monitor_wait_for_word(const uint32_t *word, uint32_t value, uint64_t timeout_ns);

/* End the wait of `cpu`, if it has one. Call it after cpu_exit(). Needs no lock. */
void monitor_interrupt_cpu(CPUState *cpu);

#endif
