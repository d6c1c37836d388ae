/* SPDX-License-Identifier: GPL-2.0 */
/* Lets the patched scheduler take a CPU from a thread that monitors a doorbell. Needs no lock. */
#ifndef MICSIM_DRIVER_MONITOR_H
#define MICSIM_DRIVER_MONITOR_H

#include <linux/percpu.h>

DECLARE_PER_CPU(bool, micsim_is_monitoring);

/* Call after adding a second task to `cpu`. Returns whether `cpu` must reschedule to notice it. */
static inline bool micsim_check_monitor(int cpu)
{
	smp_mb(); /* orders the count of tasks before the flag */
	return READ_ONCE(per_cpu(micsim_is_monitoring, cpu));
}

#endif
