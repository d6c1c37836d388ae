/* SPDX-License-Identifier: MIT */
/* Waiting and waking, and the policy that chooses between the kernel and the scheduler for them. */
#include "sink/offload/threads/multiplexing.h"

#include <asm/hwcap2.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "firmware/abi/registers.h"
#include "sink/offload/threads/context.h"
#include "sink/offload/threads/scheduler.h"

/* The kernel serves this many wakes first, and more after each time that the credit runs out. */
constexpr unsigned int MIN_ACTIVATION_WAKES = 64;
constexpr unsigned int MAX_ACTIVATION_WAKES = 1 << 16;
/* A large team makes few wakes but many waits, of which this many count as a wake. */
constexpr unsigned int WAITS_PER_WAKE = 12;
constexpr int INITIAL_CREDIT = 256;
constexpr int MAX_CREDIT = 1024;
constexpr int UPCALL_COST = 2;

/* A struct thread and its carrier's stack, on which a signal handler may run. */
constexpr size_t THREAD_BYTES = 256 << 10;

/* Hundreds of threads that call mmap() at once would spin on the kernel's lock. */
constexpr size_t THREADS_PER_MAPPING = 256;

constexpr unsigned int BUCKET_BITS = 8;

static struct bucket {
    struct thread_list waiters;
    uint32_t kernel_waiter_count; /* atomic */
} buckets[1 << BUCKET_BITS];

/* The scheduler's lock protects these. */
static struct {
    unsigned int core_count; /* 0 if multiplexing is impossible */
    unsigned int wake_count; /* since the last deactivation */
    unsigned int activation_wakes;
    unsigned int worker_count;
    bool has_monitor;
} policy = {.activation_wakes = MIN_ACTIVATION_WAKES};

static struct thread_list free_threads = TAILQ_HEAD_INITIALIZER(free_threads); /* likewise */

static unsigned int kernel_wait_count; /* since the last deactivation; atomic */
static unsigned int spin_count;
static pthread_key_t thread_key;
static thread_local struct thread *current_thread __attribute__((tls_model("initial-exec")));
static thread_local bool is_worker __attribute__((tls_model("initial-exec")));

static struct bucket *find_bucket(const uint32_t *word)
{
    return &buckets[(uintptr_t)word * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
}

/* Until leave_scheduler(), `thread` stays on its carrier and may make system calls there. */
static inline void enter_scheduler(struct thread *thread)
{
    if (thread) {
        thread->is_in_scheduler = true;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        thread->carrier->is_borrowed = false;
    }
}

/* Call it without the lock. */
static inline void leave_scheduler(struct thread *thread)
{
    if (thread) {
        thread->is_in_scheduler = false;
        thread->carrier->is_borrowed = thread->carrier != &thread->home;
    }
}

static void return_home(struct thread *thread)
{
    if (thread->carrier != &thread->home) {
        scheduler_send_home(thread);
        scheduler_suspend(thread);
    }
}

/* Returns a thread of zeros, or NULL. The caller holds the lock. */
static struct thread *allocate_thread(void)
{
    static char *next, *end;
    struct thread *thread = TAILQ_FIRST(&free_threads);

    if (thread) {
        TAILQ_REMOVE(&free_threads, thread, link);
        *thread = (struct thread){};
        return thread;
    }
    if (next == end) {
        long mapping =
            CALL_KERNEL(mmap, 0, THREADS_PER_MAPPING * THREAD_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);

        if (mapping < 0) {
            return NULL;
        }
        next = (char *)mapping;
        end = next + THREADS_PER_MAPPING * THREAD_BYTES;
    }
    next += THREAD_BYTES;
    return (struct thread *)next - 1;
}

static void destroy_thread(void *argument)
{
    struct thread *thread = argument;

    enter_scheduler(thread);
    scheduler_lock();
    return_home(thread);
    if (thread->home.kind == CARRIER_ROOT) {
        LIST_REMOVE(&thread->home, link);
        CALL_KERNEL(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
    }
    current_thread = NULL;
    TAILQ_INSERT_HEAD(&free_threads, thread, link);
    scheduler_unlock();
}

/* sched_getcpu() makes no system call, so it would report the CPU of another carrier. */
static bool is_bound_to_core(void)
{
    cpu_set_t cpus = {};

    CALL_KERNEL(sched_getaffinity, 0, sizeof(cpus), (long)&cpus);
    return CPU_COUNT(&cpus) <= MICSIM_THREADS_PER_CORE;
}

/* Returns NULL if the calling thread cannot be multiplexed. */
static struct thread *create_thread(void)
{
    scheduler_lock();
    struct thread *thread = allocate_thread();

    scheduler_unlock();
    if (!thread) {
        return NULL;
    }
    thread->carrier = &thread->home;
    thread->home.kind = is_worker ? CARRIER_WORKER : CARRIER_ROOT;
    thread->home.stack_end = (void *)((uintptr_t)thread & -16);
    bool is_registered =
        !(is_worker && is_bound_to_core()) && scheduler_register_carrier(&thread->home);

    scheduler_lock();
    if (!is_registered) {
        policy.core_count = 0;
        multiplexing_deactivate();
        TAILQ_INSERT_HEAD(&free_threads, thread, link);
    } else if (is_worker) {
        thread->home.wake_bit = 1U << policy.worker_count++ % 32;
    } else {
        LIST_INSERT_HEAD(&scheduler.roots, &thread->home, link);
    }
    scheduler_unlock();
    if (!is_registered) {
        return NULL;
    }
    pthread_setspecific(thread_key, thread);
    return current_thread = thread;
}

static void wait_in_kernel(const uint32_t *word, uint32_t value)
{
    struct bucket *bucket = find_bucket(word);

    __atomic_add_fetch(&kernel_wait_count, 1, __ATOMIC_RELAXED);
    for (unsigned int i = 0; i < spin_count; i++) {
        if (__atomic_load_n(word, __ATOMIC_RELAXED) != value) {
            return;
        }
        __builtin_ia32_pause();
    }
    __atomic_add_fetch(&bucket->kernel_waiter_count, 1, __ATOMIC_SEQ_CST);
    CALL_KERNEL(futex, (long)word, FUTEX_WAIT_PRIVATE, value);
    __atomic_sub_fetch(&bucket->kernel_waiter_count, 1, __ATOMIC_RELAXED);
}

void multiplexing_wait(const uint32_t *word, uint32_t value)
{
    struct thread *thread = multiplexing_is_active() ? current_thread ?: create_thread() : NULL;

    if (!thread) {
        wait_in_kernel(word, value);
        return;
    }
    enter_scheduler(thread);
    scheduler_lock();
    if (scheduler.is_active && __atomic_load_n(word, __ATOMIC_RELAXED) == value) {
        struct thread_list *waiters = &find_bucket(word)->waiters;

        if (TAILQ_EMPTY(waiters)) {
            TAILQ_INIT(waiters);
        }
        thread->word = word;
        TAILQ_INSERT_TAIL(waiters, thread, link);
        scheduler_suspend(thread);
    }
    scheduler_unlock();
    leave_scheduler(thread);
}

/* Returns whether the program has synchronized often enough to be multiplexed. */
static bool record_kernel_wake(void)
{
    return ++policy.wake_count >= policy.activation_wakes ||
           __atomic_load_n(&kernel_wait_count, __ATOMIC_RELAXED) / WAITS_PER_WAKE >=
               policy.activation_wakes;
}

static void activate(void)
{
    if (!policy.has_monitor) {
        unsigned int core_count = policy.core_count;

        /* Other threads do not activate meanwhile. */
        policy.core_count = 0;
        scheduler_unlock();
        policy.has_monitor = monitor_start(core_count - 1);
        scheduler_lock();
        if (!policy.has_monitor) {
            return;
        }
        policy.core_count = core_count;
    }
    scheduler.credit = INITIAL_CREDIT;
    if (scheduler.is_monitor_asleep) {
        scheduler.is_monitor_asleep = false;
        scheduler.notifications |= NOTIFY_MONITOR;
    }
    __atomic_store_n(&scheduler.is_active, true, __ATOMIC_RELAXED);
}

/* A root continues after the workers, so that it leaves none in the queue when its region ends. */
static void wake_waiters(struct thread_list *waiters, const uint32_t *word, int count)
{
    struct thread_list roots = TAILQ_HEAD_INITIALIZER(roots);
    struct thread *thread, *next;

    for (thread = TAILQ_FIRST(waiters); thread && count > 0; thread = next) {
        next = TAILQ_NEXT(thread, link);
        if (thread->word != word) {
            continue;
        }
        count--;
        TAILQ_REMOVE(waiters, thread, link);
        if (thread->home.kind == CARRIER_ROOT) {
            TAILQ_INSERT_TAIL(&roots, thread, link);
        } else {
            scheduler_make_ready(thread);
        }
    }
    TAILQ_FOREACH (thread, &roots, link) {
        scheduler_send_home(thread);
    }
}

void multiplexing_wake(const uint32_t *word, int count)
{
    struct thread *thread = current_thread;
    struct bucket *bucket = find_bucket(word);

    enter_scheduler(thread);
    /* The lock also orders the caller's store to `word` before the load of the waiter count. */
    scheduler_lock();
    if (scheduler.is_active) {
        scheduler.credit = MIN(scheduler.credit + 1, MAX_CREDIT);
        wake_waiters(&bucket->waiters, word, count);
    } else if (policy.core_count && record_kernel_wake()) {
        activate();
    }
    scheduler_unlock();
    if (__atomic_load_n(&bucket->kernel_waiter_count, __ATOMIC_RELAXED)) {
        CALL_KERNEL(futex, (long)word, FUTEX_WAKE_PRIVATE, count);
    }
    leave_scheduler(thread);
}

void multiplexing_yield(void)
{
    struct thread *thread = current_thread;
    bool has_switched = false;

    enter_scheduler(thread);
    if (thread && thread->carrier->kind != CARRIER_WORKER) {
        scheduler_lock();
        has_switched = !TAILQ_EMPTY(&scheduler.queue) || thread->carrier->ready_thread;
        if (has_switched) {
            scheduler_make_ready(thread);
            scheduler_suspend(thread);
        }
        scheduler_unlock();
    }
    if (!has_switched) {
        CALL_KERNEL(sched_yield);
    }
    leave_scheduler(thread);
}

void multiplexing_handle_upcall(ucontext_t *frame)
{
    struct thread *thread = current_thread;

    if (thread->is_in_scheduler) {
        return;
    }
    enter_scheduler(thread);
    scheduler_lock();
    multiplexing_charge(UPCALL_COST);
    return_home(thread);
    scheduler_unlock();
    leave_scheduler(thread);
    /* The frame has the other carrier's mask and signal stack, which this one must not adopt. */
    CALL_KERNEL(rt_sigprocmask, SIG_BLOCK, 0, (long)&frame->uc_sigmask, sizeof(uint64_t));
    CALL_KERNEL(sigaltstack, 0, (long)&frame->uc_stack);
}

void multiplexing_deactivate(void)
{
    struct thread *thread;

    if (!scheduler.is_active) {
        return;
    }
    __atomic_store_n(&scheduler.is_active, false, __ATOMIC_RELAXED);
    policy.wake_count = 0;
    __atomic_store_n(&kernel_wait_count, 0, __ATOMIC_RELAXED);
    while ((thread = scheduler_dequeue())) {
        scheduler_send_home(thread);
    }
    for (struct bucket *bucket = buckets; bucket < buckets + (1 << BUCKET_BITS); bucket++) {
        while ((thread = TAILQ_FIRST(&bucket->waiters))) {
            TAILQ_REMOVE(&bucket->waiters, thread, link);
            scheduler_send_home(thread);
        }
    }
}

void multiplexing_charge(int cost)
{
    if (scheduler.is_active && (scheduler.credit -= cost) < 0) {
        policy.activation_wakes = MIN(4 * policy.activation_wakes, MAX_ACTIVATION_WAKES);
        multiplexing_deactivate();
    }
}

bool multiplexing_is_active(void)
{
    return __atomic_load_n(&scheduler.is_active, __ATOMIC_RELAXED);
}

void multiplexing_set_spin_count(unsigned int count)
{
    spin_count = count;
}

void multiplexing_mark_worker(void)
{
    is_worker = true;
}

/* The child has only the thread that forked, and no monitor. */
static void disable_in_child(void)
{
    scheduler = (struct scheduler){.queue = TAILQ_HEAD_INITIALIZER(scheduler.queue)};
    policy.core_count = 0;
    current_thread = NULL;
    pthread_setspecific(thread_key, NULL);
}

void multiplexing_enable(unsigned int core_count)
{
    if (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE &&
        pthread_key_create(&thread_key, destroy_thread) == 0 &&
        pthread_atfork(NULL, NULL, disable_in_child) == 0) {
        scheduler_lock();
        policy.core_count = core_count;
        scheduler_unlock();
    }
}
