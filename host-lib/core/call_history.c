/* SPDX-License-Identifier: MIT */
#include "host-lib/core/call_history.h"

#include <sys/param.h>

constexpr int64_t LONG_CALL_NS = 1'500'000;
/* Linux's default timer slack, and the time that an idle core takes to wake. */
constexpr int64_t WAKE_DELAY_NS = 70'000;
/* A shorter sleep costs as much as it saves. */
constexpr int64_t MIN_SLEEP_NS = 5'000;

struct call_estimate *call_history_get_estimate(struct call_history *history, uint64_t key)
{
    struct call_estimate *estimate =
        &history->estimates[key * 0x9e3779b97f4a7c15 >> (64 - CALL_HISTORY_BITS)];

    if (estimate->key != key) {
        *estimate = (struct call_estimate){.key = key};
    }
    return estimate;
}

bool call_estimate_is_long(const struct call_estimate *estimate)
{
    return estimate->duration_ns >= LONG_CALL_NS;
}

int64_t call_estimate_get_sleep_ns(const struct call_estimate *estimate)
{
    int64_t sleep_ns = estimate->duration_ns * 7 / 8 - WAKE_DELAY_NS;

    return sleep_ns >= MIN_SLEEP_NS && !call_estimate_is_long(estimate) ? sleep_ns : 0;
}

/* The estimate falls at once and rises slowly, so a call whose time varies is seldom delayed. */
void call_estimate_update(struct call_estimate *estimate, int64_t duration_ns, bool has_overslept)
{
    int64_t old_ns = estimate->duration_ns;

    duration_ns = MIN(duration_ns, 2 * LONG_CALL_NS);
    estimate->duration_ns =
        has_overslept ? old_ns * 2 / 3 : MIN(duration_ns, old_ns + (duration_ns - old_ns) / 8);
}
