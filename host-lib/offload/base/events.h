/* SPDX-License-Identifier: MIT */
/*
 * Events that the runtime emits to its observers, such as reports, traces and the checker. With no
 * observer, an event costs one branch.
 */
#ifndef MICSIM_OFFLOAD_BASE_EVENTS_H
#define MICSIM_OFFLOAD_BASE_EVENTS_H

#include <stddef.h>
#include <stdint.h>

#include "host-lib/core/record.h"
#include "host-lib/core/system.h"
#include "host-lib/diagnostics/finding_kind.h"

/* A bug that MICSIM_CHECK has found. Its strings are valid only during the event. */
struct finding {
    enum finding_kind kind;
    const char *variable; /* NULL if unknown */
    const char *file;     /* of the access, or else of the directive; NULL if unknown */
    int line;
    const char *text;     /* its lines, as they were printed */
    const char *function; /* that has the access; NULL or empty if unknown */
};

/* Each comment starts with the members of struct event that are set. */
enum event_kind {
    EVENT_DEVICE_START,    /* device: it is about to be started */
    EVENT_DIRECTIVE_BEGIN, /* directive */
    EVENT_DIRECTIVE_END,   /* directive; possibly on another thread than its beginning */
    EVENT_MAP,             /* mapping, directive; under the device's lock */
    EVENT_UNMAP,           /* the same; the mapping has left its table, but may still be in use */
    EVENT_SEND,            /* directive, mapping, offset, host, bytes: the copy is complete */
    EVENT_RECEIVE,         /* the same */
    EVENT_RECEIVE_BEGIN,   /* the same, before the copy */
    EVENT_COPY_BEGIN,      /* the same, and use: a copy of pinned bytes is about to start */
    EVENT_SHARED_SEND,     /* directive, text, bytes: _Cilk_shared memory has been synchronized */
    EVENT_SHARED_RECEIVE,  /* the same */
    EVENT_REGION_BEGIN,    /* directive */
    EVENT_REGION_END,      /* directive; also if the card process terminated in the region */
    EVENT_FAILURE,         /* text: the lines of a fatal failure */
    EVENT_RECOVERY,        /* directive, error: it failed, and the program continues */
    EVENT_FINDING,         /* finding; possibly under a device's lock */
    EVENT_RETAIN,          /* mapping: a directive uses it; under the device's lock */
    EVENT_STORE,           /* mapping, offset, bytes: the runtime has written these on the card */
    EVENT_POISON,          /* mapping: its value is now undefined; under the device's lock */
    EVENT_FREE,            /* mapping: its card memory is about to be freed; under that lock */
    /*
     * directive: it has been issued asynchronously. The event then repeats with mapping, host,
     * bytes and use for each host range that is in flight until the directive completes.
     */
    EVENT_ASYNC_ISSUE,
    EVENT_ASYNC_RETURN,  /* the program continues while the last issued directive runs */
    EVENT_ASYNC_WAIT,    /* directive, or NULL for all: the program waits for it */
    EVENT_QUEUE_CREATE,  /* the program is about to use a new OpenACC queue */
    EVENT_QUEUE_WAIT,    /* directive, queue: the queue of `directive` waits for `queue` */
    EVENT_TASK_BEGIN,    /* task: this thread's directives belong to it until EVENT_ASYNC_RETURN */
    EVENT_TASK_WAIT,     /* task, or 0 for all: the program waits for it */
    EVENT_HOST_FALLBACK, /* text: why a directive's device number is not that of any card */
    EVENT_EXIT,          /* the program is exiting, and its card processes have terminated */
};

struct event {
    enum event_kind kind;
    struct device *device;
    const struct directive *directive;
    struct mapping *mapping;
    size_t offset; /* in the mapping */
    const void *host;
    size_t bytes;
    uint64_t begin_ns; /* of a copy */
    const char *text;
    int error;        /* a negative errno */
    unsigned int use; /* bits of enum mapping_use */
    const struct finding *finding;
    unsigned int queue; /* an enum queue_number */
    uint64_t task;
};

struct observer {
    void (*on_event)(const struct event *event); /* called on any thread, on several at once */
    uint64_t ignored_kinds; /* a bit for each kind of event that `on_event` need not get */
    struct observer *next;
};

extern struct observer *event_observers;

/* A bit for each kind of event that some observer needs. */
extern uint64_t event_observed_kinds;

/* An observer reads the `region_ns` of directives. */
extern bool event_regions_are_timed;

/*
 * An observer checks the order of OpenACC's queues and of OpenMP's tasks, so each operation runs
 * when it is issued.
 */
extern bool event_queues_are_observed;

/* This process is an observer's copy of the program, which has no card to run regions. */
extern bool event_regions_are_skipped;

/*
 * Put `observer` at the head of the list. It sees the end of any directive that has already
 * begun, without its beginning. Calls must not be concurrent.
 */
void event_add_observer(struct observer *observer);

/* Pass `event` to each observer. The caller holds the locks that its kind lists above. */
void event_emit(const struct event *event);

/*
 * Begin an observed task: an operation that runs at once, although the program must wait for it.
 * Returns its number, which is not 0. Needs no lock.
 */
uint64_t event_begin_task(void);

/* End this thread's observed task, after which the program continues. Needs no lock. */
void event_end_task(void);

/* The `begin_ns` of a copy: the current time if there is a trace, and otherwise 0. */
#define event_get_time_ns() (micsim_tracing ? micsim_get_time_ns() : 0)

/* Emit the event that the arguments initialize. They must have no side effect. */
#define EMIT_EVENT(...) \
    do { \
        if (__builtin_expect(event_observed_kinds >> (struct event){__VA_ARGS__}.kind & 1, 0)) { \
            event_emit(&(struct event){__VA_ARGS__}); \
        } \
    } while (0)

#endif
