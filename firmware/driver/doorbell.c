// SPDX-License-Identifier: GPL-2.0
/*
 * Doorbells: futexes between the host and the card. A doorbell is a 32-bit word of card memory,
 * identified by its physical address.
 */
#include <linux/context_tracking.h>
#include <linux/mm.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/uaccess.h>
#include <linux/wait_bit.h>

#include "micsim.h"
#include "monitor.h"

/* After a longer wait, waking a sleeping thread adds at most 2% to it. */
#define MONITOR_NS (25 * NSEC_PER_MSEC)

DEFINE_PER_CPU(bool, micsim_is_monitoring);

/* Returns the direct-map address of the word at `address`, or NULL. The caller puts `*page`. */
static u32 *get_doorbell_word(unsigned long address, struct page **page)
{
	if (address % sizeof(u32) || get_user_pages_fast(address, 1, FOLL_WRITE, page) != 1)
		return NULL;
	return page_address(*page) + offset_in_page(address);
}

/* The kernel does not preempt, so the caller stays on its CPU. */
static void monitor_word(u32 *word, u32 value)
{
	u64 deadline_ns = local_clock() + MONITOR_NS;
	bool is_waiting;

	this_cpu_write(micsim_is_monitoring, true);
	smp_mb(); /* pairs with micsim_check_monitor() */
	do {
		local_irq_disable();
		u64 start_ns = local_clock();
		s64 remaining_ns = deadline_ns - start_ns;

		is_waiting = remaining_ns > 0 && single_task_running() && !need_resched() &&
			     !signal_pending(current);
		if (is_waiting) {
			/* RCU must not wait for this CPU, or others would keep their ticks. */
			ct_idle_enter();
			is_waiting = !micsim_execute_command(MICSIM_OP_MONITOR, value,
							     virt_to_phys(word), remaining_ns);
			ct_idle_exit();
			/* The wait is not part of the thread's CPU time. */
			current->se.exec_start += local_clock() - start_ns;
		}
		local_irq_enable();
	} while (is_waiting && READ_ONCE(*word) == value);
	this_cpu_write(micsim_is_monitoring, false);
}

long micsim_wait_doorbell(const struct micsim_doorbell_wait __user *argument, bool is_monitor)
{
	struct micsim_doorbell_wait wait;
	struct page *page;
	u32 *word;
	long ret = 0;

	if (copy_from_user(&wait, argument, sizeof(wait)))
		return -EFAULT;
	word = get_doorbell_word(wait.address, &page);
	if (!word)
		return -EFAULT;
	if (is_monitor) {
		monitor_word(word, wait.value);
	} else {
		micsim_execute_command(MICSIM_OP_LISTEN, 0, virt_to_phys(word), 0);
		ret = wait_var_event_interruptible(word, READ_ONCE(*word) != wait.value);
	}
	put_page(page);
	return ret;
}

long micsim_ring_doorbell(unsigned long address)
{
	struct page *page;
	u32 *word = get_doorbell_word(address, &page);

	if (!word)
		return -EFAULT;
	micsim_write_register(doorbell, virt_to_phys(word));
	put_page(page);
	return 0;
}

void micsim_handle_doorbell_event(phys_addr_t word)
{
	/* Orders the host's store to the word before the check for waiters. */
	smp_mb();
	wake_up_var(phys_to_virt(word));
}
