/* SPDX-License-Identifier: MIT */
/*
 * A queue is one thread in a sink and the shared-memory ring that passes calls to it. While neither
 * side sleeps, a call needs no system call. A queue has no lock: only one host thread at a time may
 * use it.
 */
#ifndef MICSIM_CORE_QUEUE_H
#define MICSIM_CORE_QUEUE_H

#include <sched.h>

#include "host-lib/core/process.h"

struct micsim_queue;

struct micsim_queue_spec {
    size_t payload_bytes;
    size_t stack_bytes;    /* 0 for the card's default */
    const cpu_set_t *cpus; /* the thread's affinity; NULL for that of the process */
};

/*
 * Create the queue that `spec` describes in the sink `process`, and store it in `*out`. Returns 0
 * or a negative errno.
 */
[[nodiscard]]
int micsim_queue_create(struct micsim_process *process, const struct micsim_queue_spec *spec,
                        struct micsim_queue **out);

/*
 * Join the thread of `queue` and free it. No call may be pending, unless the process has
 * terminated.
 */
void micsim_queue_destroy(struct micsim_queue *queue);

/*
 * Returns the host address of the payload of `queue`, which carries arguments and results and is
 * aligned to 64 bytes. The sink can change it at any time: read each result once and validate it.
 */
void *micsim_queue_get_payload(const struct micsim_queue *queue);

/* Returns the card address of the payload of `queue`. */
card_address micsim_queue_get_payload_address(const struct micsim_queue *queue);

/*
 * Make the thread of `queue` call `void function(void *payload)`, without waiting for it. Only one
 * call can be pending at a time.
 */
void micsim_queue_submit(struct micsim_queue *queue, card_address function);

/*
 * Wait until the pending call of `queue` has completed and its stdout and stderr have been
 * forwarded, for up to `timeout_ms`, or indefinitely if that is -1. Returns 0, -ECONNRESET, or
 * -ETIMEDOUT (the call is still pending).
 */
[[nodiscard]]
int micsim_queue_wait(struct micsim_queue *queue, int timeout_ms);

/*
 * Submit the user's `function` to `queue` and wait for it. The call is an injection point for
 * MICSIM_FAULT. If MICSIM_TIMEOUT expires, every thread's backtrace is captured and the process is
 * killed. Calls with the same `key`, such as those of one region, are expected to take similar
 * times. Returns 0 or -ECONNRESET.
 */
[[nodiscard]]
int micsim_queue_run(struct micsim_queue *queue, card_address function, uint64_t key);

/*
 * Submit the runtime's own `function` to `queue` and wait for it, with no fault injection or
 * timeout. Returns 0 or -ECONNRESET.
 */
[[nodiscard]]
static inline int micsim_queue_call(struct micsim_queue *queue, card_address function)
{
    micsim_queue_submit(queue, function);
    return micsim_queue_wait(queue, -1);
}

#endif
