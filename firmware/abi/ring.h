/* SPDX-License-Identifier: MIT */
/*
 * A ring carries calls from one host thread to one sink thread, in pinned card memory. It has a
 * single slot, since the caller needs each result before it can make the next call.
 *
 * Each side spins on the other's counter, then yields, and then sleeps with the counter as a
 * doorbell. A waiter sets its `*_asleep` flag and reads the counter again; a writer sets the
 * counter and then reads the flag. Both use a full barrier, so at least one sees the other's store
 * and no wake-up is lost. Before the sink's thread sleeps, its virtual CPU blocks for a while in a
 * futex of the host, from which it resumes several times sooner.
 */
#ifndef MICSIM_ABI_RING_H
#define MICSIM_ABI_RING_H

#include <linux/types.h>

#define MICSIM_RING_PAYLOAD_OFFSET 64
#define MICSIM_RING_STOP 1

/* The values of `sink_asleep`, which select how the host wakes the sink. */
enum {
    MICSIM_SINK_AWAKE,
    MICSIM_SINK_SLEEPING,   /* ring the doorbell */
    MICSIM_SINK_MONITORING, /* FUTEX_WAKE */
};

struct micsim_ring {
    /* Written by the host. */
    __u32 submitted; /* counts calls */
    __u32 host_asleep;
    __u64 function; /* called with the payload's address, unless it is MICSIM_RING_STOP */
    /* Written by the sink. */
    __u32 completed; /* `submitted`, once that call has returned */
    __u32 sink_asleep;
    __u64 reserved[5];
};
static_assert(sizeof(struct micsim_ring) == MICSIM_RING_PAYLOAD_OFFSET, "micsim_ring size");

#endif
