/* SPDX-License-Identifier: MIT */
#include "host-lib/offload/observers/recorder_client.h"

#include <errno.h>
#include <stdlib.h>

#include "host-lib/core/crash/termination.h"
#include "host-lib/core/fault.h"
#include "host-lib/core/record.h"
#include "host-lib/diagnostics/print.h"
#include "host-lib/include/micsim/offload_call.h"
#include "host-lib/offload/base/events.h"
#include "host-lib/offload/base/fatal_error.h"
#include "host-lib/offload/device/frontend.h"

static const char *const leo_directive_names[] = {
    [MICSIM_SITE_OFFLOAD] = "offload",
    [MICSIM_SITE_TRANSFER] = "offload_transfer",
    [MICSIM_SITE_WAIT] = "offload_wait",
};

static const enum micsim_record_kind record_kinds[] = {
    [EVENT_DIRECTIVE_BEGIN] = MICSIM_RECORD_BEGIN,
    [EVENT_DIRECTIVE_END] = MICSIM_RECORD_END,
    [EVENT_SEND] = MICSIM_RECORD_SEND,
    [EVENT_RECEIVE] = MICSIM_RECORD_RECEIVE,
    [EVENT_SHARED_SEND] = MICSIM_RECORD_SEND,
    [EVENT_SHARED_RECEIVE] = MICSIM_RECORD_RECEIVE,
    [EVENT_REGION_BEGIN] = MICSIM_RECORD_REGION_BEGIN,
    [EVENT_REGION_END] = MICSIM_RECORD_REGION_END,
    [EVENT_FAILURE] = MICSIM_RECORD_FAILURE,
    [EVENT_FINDING] = MICSIM_RECORD_FINDING,
};

/* Copying a record that was returned would wait for the stores of the directive's transfers. */
static void set_directive(struct micsim_record *record, const struct directive *directive)
{
    if (directive) {
        record->head.offload = directive->number + 1;
        record->head.card = (int32_t)directive->device->physical;
    }
}

static void set_site(struct micsim_record *record, const struct source_location *site)
{
    record->file = site->file;
    record->function = site->function;
    record->head.line = site->line;
}

static void record_recovery(const struct directive *directive, int error)
{
    struct micsim_record record = {.head.kind = MICSIM_RECORD_FAILURE};
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);

    if (!out) {
        return;
    }
    diagnostic_print(out, "the directive at %s failed with %s, and the program went on",
                     format_location(&directive->site).text,
                     error == -ECONNRESET ? "OFFLOAD_PROCESS_DIED"
                     : error == -ENOMEM   ? "OFFLOAD_OUT_OF_MEMORY"
                                          : "OFFLOAD_ERROR");
    if (error == -ECONNRESET && !directive->device->is_termination_reported &&
        micsim_process_get_exit_info(directive->device->process)) {
        micsim_process_explain(directive->device->process, out, NULL, NULL);
    }
    micsim_fault_explain(out);
    if (fclose(out) == 0) {
        set_directive(&record, directive);
        record.text = text;
        micsim_record_send(&record);
    }
    free(text);
}

static bool has_record_kind(enum event_kind kind)
{
    return kind < _Countof(record_kinds) && record_kinds[kind];
}

static void record_event(const struct event *event)
{
    const struct directive *directive = event->directive;

    if (event->kind == EVENT_RECOVERY) {
        record_recovery(directive, event->error);
    }
    if (!has_record_kind(event->kind)) {
        return;
    }
    struct micsim_record record = {.head.kind = record_kinds[event->kind], .text = event->text};

    set_directive(&record, directive);
    if (event->kind == EVENT_DIRECTIVE_BEGIN) {
        record.category = directive->kind < MICSIM_SITE_OMP_TARGET
                              ? leo_directive_names[directive->kind]
                              : directive->frontend->terms->directive_names[directive->kind];
        record.head.begin_ns = (int64_t)directive->begin_ns;
        set_site(&record, &directive->site);
    } else if (record.head.kind == MICSIM_RECORD_SEND ||
               record.head.kind == MICSIM_RECORD_RECEIVE) {
        record.name = event->mapping ? event->mapping->name : event->text;
        record.head.begin_ns = (int64_t)event->begin_ns;
        record.head.bytes = event->bytes;
    } else if (event->kind == EVENT_FAILURE) {
        record.head.code = true;
    } else if (event->kind == EVENT_FINDING) {
        record.category = finding_kind_get_name(event->finding->kind);
        record.name = event->finding->variable;
        record.text = event->finding->text;
        set_site(&record, &(struct source_location){event->finding->file, event->finding->function,
                                                    event->finding->line});
    }
    micsim_record_send(&record);
}

int record_start(void)
{
    static struct observer observer = {.on_event = record_event};
    int ret = micsim_record_start(NULL);

    if (micsim_recording) {
        for (enum event_kind kind = 0; kind <= EVENT_EXIT; kind++) {
            observer.ignored_kinds |= (uint64_t)(kind != EVENT_RECOVERY && !has_record_kind(kind))
                                      << kind;
        }
        event_add_observer(&observer);
    }
    return ret;
}
