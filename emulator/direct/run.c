/* SPDX-License-Identifier: GPL-2.0-only */
/* Hands a virtual CPU to a thread of a stub, and serves that thread's page faults. */
#include "emulator/card.h"

#include "emulator/cpu/model.h"
#include "emulator/direct/budget.h"
#include "emulator/direct/registers.h"
#include "emulator/direct/space.h"
#include "emulator/monitor.h"
#include "emulator/private_pages.h"

/* A fault at a mapped page means that another thread has just mapped it, unless it repeats. */
#define MAX_SPURIOUS_FAULTS 3

/* For each CPU, the process and thread id of the stub thread that is running it, or 0. */
static uint64_t running_threads[CARD_MAX_CPUS];

/* One stay of a CPU in a stub. */
struct run {
    CPUState *cpu;
    struct space *space;
    struct stub_thread *thread;
    uint64_t run_ns;
    unsigned spurious_fault_count;
    bool was_interrupted;
    bool needs_private_page;
    uint64_t physical; /* of that page */
};

static enum shadow_result map_address(struct run *run, uint64_t address, int protection)
{
    enum shadow_result result =
        shadow_map_address(&run->space->shadow, address, protection, &run->physical);

    run->needs_private_page = result == SHADOW_PRIVATE;
    return result;
}

/* Returns whether the stopped thread of `run` can continue. */
static bool serve_stop(struct run *run)
{
    const struct stub_reply *reply = &run->thread->reply;

    if (reply->signal == SIGUSR1) {
        return true;
    }
    if (reply->signal != SIGSEGV || reply->trap != EXCP0E_PAGE ||
        !space_limit_mappings(run->space, reply->failure_count)) {
        return false;
    }
    enum shadow_result result = map_address(run, reply->fault_address,
                                            reply->trap_error_code & PG_ERROR_I_D_MASK ? PROT_EXEC
                                            : reply->trap_error_code & PG_ERROR_W_MASK ? PROT_WRITE
                                                                                       : PROT_READ);

    run->spurious_fault_count = result == SHADOW_UNCHANGED ? run->spurious_fault_count + 1 : 0;
    return result <= SHADOW_UNCHANGED && run->spurious_fault_count < MAX_SPURIOUS_FAULTS;
}

/*
 * The guest has corrupted its stub, and the thread's registers are lost. Make it fault without a
 * stack for a signal handler.
 */
static void crash_guest_thread(struct run *run)
{
    stub_abandon(run->space->shadow.stub);
    run->thread->request.registers = (struct stub_registers){.rip = STUB_BASE};
}

/* The caller holds the lock of the space, which this releases while guest code runs. */
static void run_thread(struct run *run)
{
    struct stub_thread *thread = run->thread;

    while (!(run->was_interrupted = cpu_model_is_interrupt_pending(run->cpu)) &&
           stub_resume_thread(run->space->shadow.stub, thread)) {
        g_mutex_unlock(&run->space->lock);
        bool has_stopped = stub_wait_for_thread(thread, &run->cpu->exit_request);

        g_mutex_lock(&run->space->lock);
        if (!has_stopped) {
            crash_guest_thread(run);
            return;
        }
        run->run_ns += thread->reply.run_ns;
        run->space->run_ns += thread->reply.run_ns;
        thread->request.registers = thread->reply.registers;
        if (!serve_stop(run)) {
            return;
        }
    }
}

static void enter_stub(struct run *run)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->space->lock);
    uint64_t *running_thread = &running_threads[run->cpu->cpu_index];
    CPUX86State *env = cpu_env(run->cpu);

    if (!space_request_entry(run->space) ||
        map_address(run, env->eip, PROT_EXEC) > SHADOW_UNCHANGED ||
        !(run->thread = stub_acquire_thread(run->space->shadow.stub))) {
        return;
    }
    registers_export(env, &run->thread->request.registers);
    qatomic_set_mb(running_thread,
                   deposit64(run->thread->thread_id, 32, 32, run->thread->process_id));
    run_thread(run);
    qatomic_set(running_thread, 0);
    registers_import(env, &run->thread->request.registers);
    stub_release_thread(run->space->shadow.stub, run->thread);
}

static void execute_directly(CPUState *cpu)
{
    struct run run = {.cpu = cpu, .space = space_get(cpu_env(cpu)->cr[3] & PG_ADDRESS_MASK)};

    do {
        run.needs_private_page = false;
        /* As for translated code, another CPU's exclusive section stops this one. */
        cpu_exec_start(cpu);
        enter_stub(&run);
        cpu_exec_end(cpu);
    } while (run.needs_private_page && private_pages_share(run.physical));
    if (run.thread) {
        budget_record_run(cpu, run.run_ns, run.was_interrupted);
    }
}

int __real_tcg_cpu_exec(CPUState *cpu);
int __wrap_tcg_cpu_exec(CPUState *cpu);

int __wrap_tcg_cpu_exec(CPUState *cpu)
{
    budget_init_cpu(cpu);
    if (budget_is_exhausted(cpu)) {
        budget_postpone_entry(cpu);
        /* Taking the snapshot moves pages. */
        if (registers_allow_entry(cpu) && qatomic_load_acquire(&card.has_booted) &&
            !qatomic_read(&card.status->registers.snapshot_busy)) {
            execute_directly(cpu);
        }
    }
    return __real_tcg_cpu_exec(cpu);
}

__typeof__(cpu_exit) __real_cpu_exit, __wrap_cpu_exit;

/* If the signal arrives late, the thread stops once more, and its next CPU resumes it. */
void __wrap_cpu_exit(CPUState *cpu)
{
    __real_cpu_exit(cpu);
    smp_mb();
    monitor_interrupt_cpu(cpu);
    uint64_t thread = qatomic_read(&running_threads[cpu->cpu_index]);

    if (thread) {
        tgkill(thread >> 32, (uint32_t)thread, SIGUSR1);
    }
}
