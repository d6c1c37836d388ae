/* SPDX-License-Identifier: MIT */
/* The sink's end of a ring: a thread that runs the host's calls. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "firmware/abi/ring_wait.h"
#include "host-lib/diagnostics/print.h"
#include "sink/lib/control.h"

/* A host that makes consecutive calls submits the next one within this many spins. */
#define SPIN_COUNT 300

/*
 * Reading the clock or yielding ends direct execution, which costs more than this many spins. They
 * start after enough calls to repay a stub process, and are skipped for a while when they fail.
 */
#define LONG_SPIN_COUNT 30000
#define FIRST_LONG_SPIN 256
#define MAX_LONG_SPIN_BACKOFF 256

struct long_spin {
    unsigned int skip_count; /* waits before the next attempt */
    unsigned int backoff;
};

static inline uint32_t load_submitted(const struct micsim_ring *ring)
{
    return __atomic_load_n(&ring->submitted, __ATOMIC_ACQUIRE);
}

/* An emulated PAUSE yields the host's core. */
static void yield_core(void)
{
    __builtin_ia32_pause();
}

/* Returns whether the host has submitted a call. */
static bool try_long_spin(struct long_spin *spin, const struct micsim_ring *ring,
                          uint32_t completed)
{
    if (spin->skip_count) {
        spin->skip_count--;
        return false;
    }
    for (unsigned int i = 0; i < LONG_SPIN_COUNT; i++) {
        if (load_submitted(ring) != completed) {
            spin->backoff /= 2;
            return true;
        }
    }
    spin->skip_count = spin->backoff;
    spin->backoff = MIN(2 * spin->backoff + 1, MAX_LONG_SPIN_BACKOFF);
    return false;
}

static __attribute__((noinline)) void wait_for_submission(struct micsim_ring *ring,
                                                          uint32_t completed,
                                                          struct ring_waiter *waiter,
                                                          struct long_spin *spin)
{
    struct micsim_doorbell_wait doorbell = {.address = (uintptr_t)&ring->submitted,
                                            .value = completed};

    if (try_long_spin(spin, ring, completed)) {
        return;
    }
    ring_spin_wait(waiter, &ring->submitted, completed, yield_core);
    for (bool is_first = true; load_submitted(ring) == completed; is_first = false) {
        __atomic_store_n(&ring->sink_asleep,
                         is_first ? MICSIM_SINK_MONITORING : MICSIM_SINK_SLEEPING,
                         __ATOMIC_SEQ_CST);
        device_call(is_first ? MICSIM_IOC_DOORBELL_MONITOR : MICSIM_IOC_DOORBELL_WAIT,
                    (uintptr_t)&doorbell);
        __atomic_store_n(&ring->sink_asleep, MICSIM_SINK_AWAKE, __ATOMIC_RELAXED);
    }
}

static void *run_calls(void *argument)
{
    struct micsim_ring *ring = argument;
    struct ring_waiter waiter = {0};
    struct long_spin spin = {.skip_count = FIRST_LONG_SPIN};

    for (uint32_t completed = 0;;) {
        for (unsigned int spins = SPIN_COUNT; load_submitted(ring) == completed;) {
            if (--spins == 0) {
                wait_for_submission(ring, completed, &waiter, &spin);
            }
        }
        if (load_submitted(ring) != ++completed) {
            diagnostic_print(stderr, "a stray write on the card has damaged a mailbox ring");
            abort();
        }
        if (ring->function == MICSIM_RING_STOP) {
            return NULL;
        }
        ((void (*)(void *))ring->function)(ring + 1);
        __atomic_store_n(&ring->completed, completed, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&ring->host_asleep, __ATOMIC_RELAXED)) {
            device_call(MICSIM_IOC_DOORBELL_RING, (uintptr_t)&ring->completed);
        }
    }
}

int queue_start(struct micsim_packet *request, struct reply *reply)
{
    size_t stack_bytes = request->head.args[1];
    pthread_attr_t attributes;
    pthread_t thread = 0;
    int error = 0;

    pthread_attr_init(&attributes);
    /* Large enough that a frame with a large array faults in the guard, not in another stack. */
    pthread_attr_setguardsize(&attributes, 256UL << 20);
    if (stack_bytes > 0) {
        error = pthread_attr_setstacksize(&attributes, stack_bytes);
    }
    if (!error && request->bytes > 0) {
        error = pthread_attr_setaffinity_np(&attributes, request->bytes, (void *)request->body);
    }
    if (!error) {
        error = pthread_create(&thread, &attributes, run_calls, (void *)request->head.args[0]);
    }
    pthread_attr_destroy(&attributes);
    reply->head.args[0] = thread;
    return -error;
}

int queue_join(struct micsim_packet *request, struct reply *)
{
    return -pthread_join(request->head.args[0], NULL);
}
