/* SPDX-License-Identifier: MIT */
#include "host-lib/offload/base/events.h"
#include "host-lib/core/valgrind.h"

struct observer *event_observers;
uint64_t event_observed_kinds;
bool event_regions_are_timed;
bool event_queues_are_observed;
bool event_regions_are_skipped;

void event_add_observer(struct observer *observer)
{
    observer->next = event_observers;
    event_observers = observer;
    event_observed_kinds |= ~observer->ignored_kinds;
}

void event_emit(const struct event *event)
{
    /* The checker compares the program's data, which may be uninitialised. */
    valgrind_suppress_errors(true);
    for (struct observer *observer = event_observers; observer; observer = observer->next) {
        bool was_copy = event_regions_are_skipped;

        observer->on_event(event);
        /* An observer's copy of the program detaches the reports, which follow it in the list. */
        if (event_regions_are_skipped && !was_copy) {
            observer->next = NULL;
        }
    }
    valgrind_suppress_errors(false);
}

uint64_t event_begin_task(void)
{
    static _Atomic uint64_t task_count;
    uint64_t task = ++task_count;

    EMIT_EVENT(.kind = EVENT_TASK_BEGIN, .task = task);
    return task;
}

void event_end_task(void)
{
    EMIT_EVENT(.kind = EVENT_ASYNC_RETURN);
}
