/* SPDX-License-Identifier: MIT */
/* The host's end of a ring. */
#include "host-lib/core/queue.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "firmware/abi/ring_wait.h"
#include "host-lib/core/call_history.h"
#include "host-lib/core/internal.h"
#include "host-lib/core/record.h"
#include "host-lib/core/valgrind.h"

/* A short call completes within this many spins. After that, the card may need this core. */
#define MAX_SPIN_COUNT 100
/* The sink can overwrite the ring's flags, so a sleeping host thread polls at this interval. */
#define POLL_INTERVAL_NS (200 * NS_PER_MS)

struct micsim_queue {
    LIST_ENTRY(micsim_queue) next;
    struct micsim_process *process;
    struct micsim_memory *memory;
    struct micsim_ring *ring; /* in the aperture */
    void *payload;
    size_t payload_bytes;
    uint64_t thread;
    struct ring_waiter waiter;
    uint32_t submitted; /* the host's copy, which the sink cannot change */
    uint64_t call_key;  /* of the pending call in `history`, or 0 if it is not predictable */
    struct call_history history;
};

int micsim_queue_create(struct micsim_process *process, const struct micsim_queue_spec *spec,
                        struct micsim_queue **out)
{
    struct micsim_message request = {.type = MICSIM_CONTROL_QUEUE, .args = {0, spec->stack_bytes}};
    struct micsim_queue *queue = calloc(1, sizeof(*queue));
    size_t ring_bytes = sizeof(*queue->ring);
    char *view;
    int ret;

    if (!queue) {
        return micsim_set_error(ENOMEM, "out of host memory for a queue");
    }
    ret = micsim_memory_map(process, ring_bytes + spec->payload_bytes, &queue->memory);
    if (ret < 0) {
        goto err_free;
    }
    view = micsim_memory_get_view(queue->memory);
    request.args[0] = micsim_memory_get_address(queue->memory);
    ret = view ? control_call(process, &request, spec->cpus, spec->cpus ? sizeof(*spec->cpus) : 0,
                              &queue->thread)
               : -ENOMEM;
    if (ret < 0) {
        goto err_release;
    }
    queue->process = process;
    queue->ring = micsim_memory_get_span(queue->memory, 0, &ring_bytes);
    queue->payload = view + MICSIM_RING_PAYLOAD_OFFSET;
    queue->payload_bytes = spec->payload_bytes;
    pthread_mutex_lock(&process->lock);
    LIST_INSERT_HEAD(&process->queues, queue, next);
    pthread_mutex_unlock(&process->lock);
    *out = queue;
    return 0;

err_release:
    micsim_memory_release(queue->memory);
err_free:
    free(queue);
    return ret;
}

void micsim_queue_destroy(struct micsim_queue *queue)
{
    struct micsim_process *process = queue->process;
    const struct micsim_message join = {.type = MICSIM_CONTROL_JOIN, .args = {queue->thread}};

    pthread_mutex_lock(&process->lock);
    LIST_REMOVE(queue, next);
    pthread_mutex_unlock(&process->lock);
    if (micsim_process_is_alive(process)) {
        micsim_queue_submit(queue, MICSIM_RING_STOP);
        /* The doorbell is not retried during the join, so ring it regardless of the sink's flag. */
        card_ring_doorbell(process->card, &queue->ring->submitted);
        control_call(process, &join, NULL, 0, NULL);
    }
    micsim_memory_release(queue->memory);
    free(queue);
}

struct micsim_process *queue_get_process(const struct micsim_queue *queue)
{
    return queue->process;
}

void *micsim_queue_get_payload(const struct micsim_queue *queue)
{
    return queue->payload;
}

card_address micsim_queue_get_payload_address(const struct micsim_queue *queue)
{
    return micsim_memory_get_address(queue->memory) + MICSIM_RING_PAYLOAD_OFFSET;
}

void queue_submit_call(struct micsim_queue *queue, card_address function, uint64_t key)
{
    struct micsim_ring *ring = queue->ring;

    MICSIM_RECORD_MESSAGE(TO_CARD, queue->process->card->index, "ring", MICSIM_RECORD_SUBMITTED, 0);
    ring->function = function;
    __atomic_store_n(&ring->submitted, ++queue->submitted, __ATOMIC_SEQ_CST);
    uint32_t sink_state = __atomic_load_n(&ring->sink_asleep, __ATOMIC_SEQ_CST);

    /* The time that the sink takes to wake varies too much. */
    queue->call_key = sink_state == MICSIM_SINK_AWAKE ? key : 0;
    if (sink_state == MICSIM_SINK_MONITORING) {
        syscall(SYS_futex, &ring->submitted, FUTEX_WAKE, 1);
    } else if (sink_state != MICSIM_SINK_AWAKE) {
        card_ring_doorbell(queue->process->card, &ring->submitted);
    }
}

void micsim_queue_submit(struct micsim_queue *queue, card_address function)
{
    queue_submit_call(queue, function, 0);
}

static bool is_complete(const struct micsim_queue *queue)
{
    return __atomic_load_n(&queue->ring->completed, __ATOMIC_ACQUIRE) == queue->submitted;
}

/*
 * A stray write to a counter can leave each side waiting for the other. The sink aborts with a
 * message when it reads an impossible count, so write one in that case.
 */
static void retry_doorbell(struct micsim_queue *queue)
{
    struct micsim_ring *ring = queue->ring;

    if (__atomic_load_n(&ring->submitted, __ATOMIC_RELAXED) != queue->submitted ||
        queue->submitted - __atomic_load_n(&ring->completed, __ATOMIC_RELAXED) > 1) {
        __atomic_store_n(&ring->submitted, queue->submitted + INT32_MAX, __ATOMIC_SEQ_CST);
    }
    card_ring_doorbell(queue->process->card, &ring->submitted);
}

/* Returns whether `timeout_ns` passed while the ring's count equalled `completed`. */
static bool wait_on_futex(struct micsim_ring *ring, uint32_t completed, int64_t timeout_ns)
{
    struct timespec timeout = micsim_make_timespec(timeout_ns);

    return syscall(SYS_futex, &ring->completed, FUTEX_WAIT, completed, &timeout) < 0 &&
           errno == ETIMEDOUT;
}

static void sleep_on_ring(struct micsim_queue *queue, int64_t timeout_ns)
{
    struct micsim_ring *ring = queue->ring;
    uint32_t completed;

    __atomic_store_n(&ring->host_asleep, 1, __ATOMIC_SEQ_CST);
    completed = __atomic_load_n(&ring->completed, __ATOMIC_SEQ_CST);
    if (completed != queue->submitted && micsim_process_is_alive(queue->process) &&
        wait_on_futex(ring, completed, timeout_ns)) {
        retry_doorbell(queue);
    }
    __atomic_store_n(&ring->host_asleep, 0, __ATOMIC_RELAXED);
}

static void yield_cpu(void)
{
    sched_yield();
}

static int wait_slow_path(struct micsim_queue *queue, int timeout_ms)
{
    int64_t deadline = micsim_compute_deadline_ns(timeout_ms);
    int saved_errno = errno;
    struct call_estimate *estimate =
        queue->call_key ? call_history_get_estimate(&queue->history, queue->call_key)
                        : &(struct call_estimate){};
    int64_t start_ns = micsim_get_time_ns();
    int64_t sleep_ns = call_estimate_get_sleep_ns(estimate);
    /* A timer ends this sleep. Ringing the doorbell would take the sink out of direct execution. */
    bool has_overslept = sleep_ns && wait_on_futex(queue->ring, queue->submitted - 1, sleep_ns) &&
                         is_complete(queue);

    if (timeout_ms != 0 && !call_estimate_is_long(estimate)) {
        ring_spin_wait(&queue->waiter, &queue->ring->completed, queue->submitted - 1, yield_cpu);
    }
    while (!is_complete(queue)) {
        int64_t now = micsim_get_time_ns();

        if (!micsim_process_is_alive(queue->process)) {
            return process_set_terminated_error(queue->process);
        }
        if (now >= deadline) {
            return micsim_set_error(ETIMEDOUT, "call on card %u timed out after %d ms",
                                    queue->process->card->index, timeout_ms);
        }
        sleep_on_ring(queue, MIN(deadline - now, POLL_INTERVAL_NS));
    }
    call_estimate_update(estimate, micsim_get_time_ns() - start_ns, has_overslept);
    errno = saved_errno;
    return 0;
}

int micsim_queue_wait(struct micsim_queue *queue, int timeout_ms)
{
    struct micsim_process *process = queue->process;
    int ret = 0;

    for (int spin_count = 0; !is_complete(queue); spin_count++) {
        if (spin_count == MAX_SPIN_COUNT) {
            ret = wait_slow_path(queue, timeout_ms);
            break;
        }
        __builtin_ia32_pause();
    }
    if (ret == 0) {
        valgrind_mark_defined(queue->payload, queue->payload_bytes);
        MICSIM_RECORD_MESSAGE(FROM_CARD, process->card->index, "ring", MICSIM_RECORD_COMPLETED, 0);
    }
    if (ret == 0 && process->card->status->registers.stream_writes != process->writes_seen) {
        session_drain(process);
    }
    return ret;
}

void queue_wake_all(struct micsim_process *process)
{
    struct micsim_queue *queue;

    LIST_FOREACH (queue, &process->queues, next) {
        syscall(SYS_futex, &queue->ring->completed, FUTEX_WAKE, 1);
    }
}
