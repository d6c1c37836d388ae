/* SPDX-License-Identifier: GPL-2.0-only */
#include "emulator/monitor.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "hw/core/cpu.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "system/tcg.h"

#include "emulator/cpu/model.h"

/* For each CPU, a futex that is 1 while the CPU waits. */
static uint32_t waiting_flags[CARD_MAX_CPUS];

int monitor_wait_for_word(const uint32_t *word, uint32_t value, uint64_t timeout_ns)
{
    uint32_t *is_waiting = &waiting_flags[current_cpu->cpu_index];
    struct futex_waitv futexes[] = {
        {.val = value, .uaddr = (uintptr_t)word, .flags = FUTEX_32},
        {.val = true, .uaddr = (uintptr_t)is_waiting, .flags = FUTEX_32 | FUTEX_PRIVATE_FLAG},
    };
    uint64_t deadline_ns = get_clock() + timeout_ns;
    struct timespec deadline = {deadline_ns / NANOSECONDS_PER_SECOND,
                                deadline_ns % NANOSECONDS_PER_SECOND};

    /* KVM interrupts a CPU without QEMU's knowledge. */
    if (!tcg_enabled()) {
        return -EOPNOTSUPP;
    }
    bql_unlock();
    qatomic_set_mb(is_waiting, true);
    /* Linux before 5.16 lacks the system call. */
    bool is_supported = cpu_model_is_interrupt_pending(current_cpu) ||
                        syscall(SYS_futex_waitv, futexes, G_N_ELEMENTS(futexes), 0, &deadline,
                                CLOCK_MONOTONIC) >= 0 ||
                        errno == EAGAIN || errno == EINTR || errno == ETIMEDOUT;

    qatomic_set(is_waiting, false);
    bql_lock();
    return is_supported ? 0 : -EOPNOTSUPP;
}

void monitor_interrupt_cpu(CPUState *cpu)
{
    uint32_t *is_waiting = &waiting_flags[cpu->cpu_index];

    if (qatomic_xchg(is_waiting, false)) {
        syscall(SYS_futex, is_waiting, FUTEX_WAKE_PRIVATE, 1);
    }
}
