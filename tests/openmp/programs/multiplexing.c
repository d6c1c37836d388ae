/* Each case runs enough regions to be multiplexed, and then relies on its threads being threads. */
#define _GNU_SOURCE
#include <assert.h>
#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_THREADS 236

#pragma omp declare target
static pthread_key_t key;
static int signal_tid;

static void run_short_regions(int thread_count)
{
    for (int i = 0; i < 100; i++) {
        int count = 0;

#pragma omp parallel num_threads(thread_count)
        __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
        assert(count == thread_count);
    }
}

/* The card's kernel would give each of these threads a CPU of its own. */
static void check_threads_share_cpu(void)
{
    int cpus[16], shared_count = 0;

    for (int round = 0; round < 2000 && shared_count < 12; round++) {
#pragma omp parallel num_threads(16)
        cpus[omp_get_thread_num()] = sched_getcpu();
        shared_count = 0;
        for (int i = 0; i < 16; i++) {
            shared_count += cpus[i] == cpus[0];
        }
    }
    assert(shared_count >= 12);
}

/* A kernel thread of its own would also give each thread a sleep in each region. */
static void check_large_team_stops_sleeping(void)
{
    struct rusage start, end;

    getrusage(RUSAGE_SELF, &start);
    for (int round = 0; round < 30; round++) {
#pragma omp parallel num_threads(MAX_THREADS)
        __asm__ volatile("");
    }
    getrusage(RUSAGE_SELF, &end);
    assert(end.ru_nvcsw - start.ru_nvcsw < 20 * MAX_THREADS);
}

static void check_thread_state(int thread_count)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    pthread_t handles[MAX_THREADS];
    int tids[MAX_THREADS], steps[MAX_THREADS];

    pthread_key_create(&key, NULL);
    run_short_regions(2);
#pragma omp parallel num_threads(thread_count)
    {
        int index = omp_get_thread_num();

        handles[index] = pthread_self();
        tids[index] = gettid();
        pthread_setspecific(key, &steps[index]);
        fesetround(modes[index % 4]);
        feclearexcept(FE_ALL_EXCEPT);
        if (index % 3 == 1) {
            /* The first is in MXCSR, and the second in the x87 status word. */
            feraiseexcept(FE_DIVBYZERO | FE_OVERFLOW);
        }
        for (int step = 0; step < 20; step++) {
            steps[index] = step;
#pragma omp barrier
            assert(steps[(index + 1) % thread_count] == step);
#pragma omp barrier
            assert(omp_get_thread_num() == index && pthread_getspecific(key) == &steps[index]);
            assert(pthread_equal(pthread_self(), handles[index]));
            assert(fegetround() == modes[index % 4]);
            assert(fetestexcept(FE_DIVBYZERO | FE_OVERFLOW) ==
                   (index % 3 == 1 ? FE_DIVBYZERO | FE_OVERFLOW : 0));
        }
        assert(gettid() == tids[index]);
        fesetround(FE_TONEAREST);
    }
}

/* Every thread spins until all have arrived, after a barrier that may leave the first one last. */
static void check_spin_loop(void)
{
    int arrived = 0;

    run_short_regions(6);
#pragma omp parallel num_threads(6)
    {
#pragma omp barrier
        __atomic_add_fetch(&arrived, 1, __ATOMIC_SEQ_CST);
        while (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) < 6) {
        }
    }
}

static void check_blocking_call(void)
{
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, 6);
    run_short_regions(6);
#pragma omp parallel num_threads(6)
    {
#pragma omp barrier
        pthread_barrier_wait(&barrier);
    }
}

static void check_constructs(void)
{
    omp_lock_t lock;
    int next = 0, locked_count = 0, task_count = 0, nested_count = 0;

    omp_init_lock(&lock);
    omp_set_max_active_levels(2);
    run_short_regions(8);
#pragma omp parallel num_threads(8)
    {
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 64; i++) {
#pragma omp ordered
            assert(next++ == i);
        }
        for (int i = 0; i < 20; i++) {
            omp_set_lock(&lock);
            locked_count++;
            omp_unset_lock(&lock);
#pragma omp task shared(task_count)
            __atomic_add_fetch(&task_count, 1, __ATOMIC_RELAXED);
        }
    }
    for (int i = 0; i < 100; i++) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2 + i % 2)
        __atomic_add_fetch(&nested_count, omp_get_thread_num() + 1, __ATOMIC_RELAXED);
    }
    assert(locked_count == 160 && task_count == 160 && nested_count == 900);
}

static void resume_after_fault(int signal)
{
    signal_tid = gettid();
    siglongjmp(*(sigjmp_buf *)pthread_getspecific(key), signal);
}

static void check_signals(void)
{
    int *volatile null = NULL;

    pthread_key_create(&key, NULL);
    signal(SIGSEGV, resume_after_fault);
#pragma omp parallel num_threads(4)
    {
        int tid = gettid();
        sigjmp_buf target;
        sigset_t mask;

        pthread_setspecific(key, &target);
        sigemptyset(&mask);
        sigaddset(&mask, SIGRTMIN + omp_get_thread_num());
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
        for (volatile int index = 0; index < 4; index++) {
            if (sigsetjmp(target, 1) == 0) {
                for (int i = 0; i < 100; i++) {
#pragma omp barrier
                }
                if (index == omp_get_thread_num()) {
                    *null = 1;
                }
            } else {
                assert(signal_tid == tid);
            }
#pragma omp barrier
        }
        pthread_sigmask(SIG_BLOCK, NULL, &mask);
        for (int i = 0; i < 4; i++) {
            assert(sigismember(&mask, SIGRTMIN + i) == (i == omp_get_thread_num()));
        }
    }
    signal(SIGSEGV, SIG_DFL);
}

static void check_bound_cpus(void)
{
#pragma omp parallel num_threads(8)
    {
        cpu_set_t cpus;

        sched_getaffinity(0, sizeof(cpus), &cpus);
        assert(CPU_COUNT(&cpus) == 1);
        for (int i = 0; i < 50; i++) {
#pragma omp barrier
            assert(CPU_ISSET(sched_getcpu(), &cpus));
        }
    }
}

static void check_fork(void)
{
    run_short_regions(4);
#pragma omp parallel num_threads(4)
    {
        int status;
        pid_t child = fork();

        if (child == 0) {
            _exit(omp_get_thread_num());
        }
        assert(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == omp_get_thread_num());
    }
}

static __attribute__((noinline)) void write_through(int *pointer)
{
    *(volatile int *)pointer = 1;
}

static __attribute__((noinline)) void wait_for_lock(omp_lock_t *lock)
{
    omp_set_lock(lock);
    omp_unset_lock(lock);
}
#pragma omp end declare target

static void *run_teams(void *)
{
    for (int i = 0; i < 100; i++) {
        long sum = 0;
        int team_count = 0, thread_count = 0;

#pragma omp target teams distribute parallel for reduction(+ : sum) \
    reduction(max : team_count, thread_count)
        for (int j = 0; j < 1000; j++) {
            sum += j;
            team_count = omp_get_num_teams();
            thread_count = omp_get_num_threads();
        }
        assert(sum == 499500 && team_count == 4 && thread_count == 4);
    }
    return NULL;
}

static void run_host_threads(void)
{
    pthread_t threads[3];

    for (int i = 0; i < 3; i++) {
        pthread_create(&threads[i], NULL, run_teams, NULL);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
    }
    run_teams(NULL);
}

#define CASE(name, statement) \
    if (strcmp(argv[1], name) == 0) { \
        _Pragma("omp target") statement; \
    }

int main(int, char **argv)
{
    CASE("shared_cpu", check_threads_share_cpu())
    CASE("state", check_thread_state(16))
    CASE("state_236", check_thread_state(MAX_THREADS))
    CASE("spin_loop", check_spin_loop())
    CASE("blocking_call", check_blocking_call())
    CASE("constructs", check_constructs())
    CASE("large_team", check_large_team_stops_sleeping())
    CASE("signals", check_signals())
    CASE("bound_cpus", check_bound_cpus())
    CASE("fork", check_fork())
    if (strcmp(argv[1], "host_threads") == 0) {
        run_host_threads();
    }
    if (strcmp(argv[1], "crash") == 0) {
#pragma omp target
        {
            run_short_regions(4);
#pragma omp parallel num_threads(4)
            if (omp_get_thread_num() == 2) {
                write_through(NULL);
            }
        }
    }
    if (strcmp(argv[1], "deadlock") == 0) {
#pragma omp target
        {
            omp_lock_t lock;

            omp_init_lock(&lock);
            omp_set_lock(&lock);
            run_short_regions(4);
#pragma omp parallel num_threads(4)
            if (omp_get_thread_num() == 2) {
                wait_for_lock(&lock);
            }
        }
    }
    puts("ok");
}
