/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Internal interface of the mailbox driver. Callers need no lock. Unless a comment says otherwise,
 * a function runs in process context, may sleep, and returns a negative errno on failure.
 */
#ifndef MICSIM_DRIVER_INTERNAL_H
#define MICSIM_DRIVER_INTERNAL_H

#include <linux/io.h>
#include <linux/xarray.h>

#include "driver.h"

/* The mapped register page. NULL on any machine but the card. */
extern void __iomem *micsim_mailbox;

#define micsim_read_register(name) readq(micsim_mailbox + MICSIM_REGISTER(name))
#define micsim_write_register(name, v) writeq(v, micsim_mailbox + MICSIM_REGISTER(name))

/*
 * Execute `op` on `stream` with the `length` bytes at `address`. Never sleeps, so any context may
 * call it. Returns the emulator's result.
 */
long micsim_execute_command(enum micsim_op op, u32 stream, phys_addr_t address, u64 length);

/* Make programs that start from now on use the address range of this card's index. */
void micsim_set_user_range(void);

/*
 * Sleep while the word that `argument` specifies has the given value. Returns 0 after a change. If
 * `is_monitor` is set, block the CPU instead, and return 0 early when that is needed or after a
 * time.
 */
long micsim_wait_doorbell(const struct micsim_doorbell_wait __user *argument, bool is_monitor);

/* Wake the host threads that wait on the word at the user `address`. Returns 0. */
long micsim_ring_doorbell(unsigned long address);

/* Wake the card threads that wait on the doorbell at `word`. Runs in interrupt context. */
void micsim_handle_doorbell_event(phys_addr_t word);

/*
 * Execute the call `argument` on `stream`, which is 0 for the device. Returns the emulator's
 * result, or a new descriptor if the call has MICSIM_CALL_OPENS.
 */
long micsim_execute_call(u32 stream, struct micsim_stream_call __user *argument);

/* Take ownership of the emulator's new stream `id`. Returns a descriptor for it. */
int micsim_stream_open(u32 id);

/* Returns another descriptor for the open stream `id`, or -ENOENT. */
int micsim_stream_reopen(unsigned long id);

/*
 * Wake the waiters of stream `id`, or retry the deferred closes if it is not open. Runs in
 * interrupt context.
 */
void micsim_handle_stream_event(u32 id);

/*
 * Pin the range that `argument` specifies, add the pin to `pins`, and write the extents and the
 * handle back to user space. Returns 0.
 */
long micsim_pin_range(struct xarray *pins, struct micsim_pin __user *argument);

/* Remove the pin `handle` from `pins` and unpin its pages. Returns 0 or -ENOENT. */
long micsim_unpin_range(struct xarray *pins, unsigned long handle);

/* Have the emulator take a snapshot. Returns 0 in this card and in each restored card. */
long micsim_take_snapshot(void);

/* Report all free pages to the emulator, which releases their host memory. Returns 0. */
long micsim_trim_memory(void);

#endif
