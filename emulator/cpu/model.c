/* SPDX-License-Identifier: GPL-2.0-only */
/* The card's CPU: its features, its time-stamp counter and what PAUSE does. */
#include "emulator/card.h"

#include "hw/i386/apic_internal.h"
#include "qemu/timer.h"
#include "target/i386/cpu.h"

#include "emulator/cpu/model.h"
#include "emulator/direct/budget.h"

#define CPU_TYPE X86_CPU_TYPE_NAME("Haswell-noTSX")

static GlobalProperty properties[] = {
    {.driver = CPU_TYPE, .property = "model-id", .value = "micsim many-core x86-64"},
    /* TCG has none of these three. */
    {.driver = CPU_TYPE, .property = "pcid", .value = "off"},
    {.driver = CPU_TYPE, .property = "invpcid", .value = "off"},
    {.driver = CPU_TYPE, .property = "tsc-deadline", .value = "off"},
    {.driver = CPU_TYPE, .property = "kvm", .value = "off"},
    {.driver = CPU_TYPE, .property = "phys-bits", .value = "40"},
    {.driver = TYPE_APIC_COMMON, .property = "vapic", .value = "off"},
};

void cpu_model_set_default(MachineClass *machine)
{
    machine->default_cpu_type = CPU_TYPE;
    compat_props_add(machine->compat_props, properties, G_N_ELEMENTS(properties));
}

bool cpu_model_is_interrupt_pending(CPUState *cpu)
{
    return qatomic_read(&cpu->exit_request) || qatomic_read(&cpu->interrupt_request);
}

/* Replaces QEMU's counter, which follows the host's and so would jump in a restored snapshot. */
uint64_t __wrap_cpu_get_tsc(CPUX86State *env)
{
    budget_refill(env_cpu(env));
    return muldiv64(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), card.core_khz, SCALE_MS);
}

/*
 * Implements PAUSE. The thread that the guest is waiting for probably needs this host core, which a
 * spin loop in a stub would not yield.
 */
void helper_yield(void)
{
    budget_postpone_entry(current_cpu);
    sched_yield();
}
