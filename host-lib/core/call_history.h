/* SPDX-License-Identifier: MIT */
/*
 * Predicts the duration of a queue's calls, so that the host thread sleeps through most of each
 * instead of spinning. A history belongs to one thread, so no function needs a lock.
 */
#ifndef MICSIM_CORE_CALL_HISTORY_H
#define MICSIM_CORE_CALL_HISTORY_H

#include <stdint.h>

static constexpr int CALL_HISTORY_BITS = 7;

struct call_estimate {
    uint64_t key;
    int64_t duration_ns; /* a lower bound of the recent calls */
};

struct call_history {
    struct call_estimate estimates[1 << CALL_HISTORY_BITS];
};

/* Returns the estimate of the calls that `key` identifies in `history`. A new one is 0. */
struct call_estimate *call_history_get_estimate(struct call_history *history, uint64_t key);

/* Returns whether a call of `estimate` takes so long that the sink's doorbell adds little to it. */
bool call_estimate_is_long(const struct call_estimate *estimate);

/* Returns the timeout of a sleep that ends before a call of `estimate`, or 0 if none does. */
int64_t call_estimate_get_sleep_ns(const struct call_estimate *estimate);

/*
 * Add a call that the host saw completed after `duration_ns` to `estimate`. `has_overslept` says
 * that it completed during the timed sleep, so that its real duration is unknown.
 */
void call_estimate_update(struct call_estimate *estimate, int64_t duration_ns, bool has_overslept);

#endif
