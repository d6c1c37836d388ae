/* SPDX-License-Identifier: MIT */
/* Calls user code, which is where MICSIM_FAULT and MICSIM_TIMEOUT apply. */
#include <signal.h>
#include <sys/socket.h>

#include "host-lib/core/internal.h"
#include "host-lib/core/queue.h"

/* Calls a function of the sink library instead, so that no user code runs. */
static void inject_fault(struct micsim_queue *queue, enum micsim_fault_kind kind)
{
    struct micsim_process *process = queue_get_process(queue);
    const char *name = kind == MICSIM_FAULT_SINK_SEGV ? "sink_inject_segv" : "sink_inject_hang";
    card_address function = 0;

    /* The lookup fails if the process has terminated, which the caller's wait then reports. */
    (void)micsim_process_lookup(process, 0, &name, 1, &function);
    micsim_queue_submit(queue, function);
    if (kind == MICSIM_FAULT_SINK_KILL) {
        micsim_process_signal(process, SIGKILL);
    } else if (kind == MICSIM_FAULT_CARD_PANIC) {
        session_send_command(process, MICSIM_SESSION_PANIC);
    } else if (kind == MICSIM_FAULT_LINK_DOWN) {
        shutdown(process->session, SHUT_RDWR);
        shutdown(process->card->launch.link, SHUT_RDWR);
    }
}

/* Counts an occurrence for every kind. If several are due, injects the last one in the enum. */
static bool inject_due_fault(struct micsim_queue *queue)
{
    int due_kind = -1;

    for (int kind = MICSIM_FAULT_SINK_SEGV; kind < MICSIM_FAULT_KINDS; kind++) {
        due_kind = micsim_fault_should_inject(kind) ? kind : due_kind;
    }
    if (due_kind >= 0) {
        inject_fault(queue, due_kind);
    }
    return due_kind >= 0;
}

int micsim_queue_run(struct micsim_queue *queue, card_address function, uint64_t key)
{
    struct micsim_process *process = queue_get_process(queue);
    const struct micsim_settings *settings = process->card->settings;
    int ret;

    if (process->awaits_debugger) {
        debugger_attach(process);
    }
    if (settings->faults.count == 0 || !inject_due_fault(queue)) {
        queue_submit_call(queue, function, key);
    }
    ret = micsim_queue_wait(
        queue, settings->timeout_ms > 0 && !process->debugged ? settings->timeout_ms : -1);
    if (ret != -ETIMEDOUT) {
        return ret;
    }
    process->timed_out = true;
    session_send_command(process, MICSIM_SESSION_HALT);
    micsim_process_wait(process, -1);
    return process_set_terminated_error(process);
}
