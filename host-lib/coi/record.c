/* SPDX-License-Identifier: MIT */
#include "host-lib/coi/record.h"

#include "host-lib/coi/pipeline.h"
#include "host-lib/core/card.h"

#define HOST (-1)
/* A program may also use directives, whose offloads are numbered separately. */
#define COI_NUMBER(operation) ((operation)->number | 1ULL << 63)

static int get_card_index(struct micsim_process *core)
{
    return core ? (int)micsim_card_get_registers(micsim_process_get_card(core))->index : HOST;
}

bool record_begin(const struct operation *operation)
{
    bool is_function = operation->type->kind == MICSIM_COI_EVENT_FUNCTION;
    int card = operation->process ? get_card_index(operation->process->core) : HOST;

    if (!is_function && operation->type->kind != MICSIM_COI_EVENT_BUFFER) {
        return false;
    }
    MICSIM_RECORD(.head = {MICSIM_RECORD_BEGIN, .card = card == HOST ? 0 : card,
                           .offload = COI_NUMBER(operation)},
                  .category = is_function ? "COI function" : "COI buffer operation",
                  .name = is_function ? run_get_function_name(operation) : NULL);
    return true;
}

void record_end(const struct operation *operation)
{
    MICSIM_RECORD(.head = {MICSIM_RECORD_END, .offload = COI_NUMBER(operation)});
}

static void record_link_transfer(enum micsim_record_kind kind, const struct replica *replica,
                                 uint64_t bytes, int64_t begin_ns)
{
    MICSIM_RECORD(.head = {kind, get_card_index(replica->core), .begin_ns = begin_ns,
                           .bytes = bytes},
                  .name = replica->storage->name);
}

/* A copy from one card to another crosses both their links. */
void record_copy(const struct replica *target, const struct replica *origin, uint64_t bytes,
                 int64_t begin_ns)
{
    int from = origin ? get_card_index(origin->core) : HOST;
    int to = target ? get_card_index(target->core) : HOST;

    if (from != to && from != HOST) {
        record_link_transfer(MICSIM_RECORD_RECEIVE, origin, bytes, begin_ns);
    }
    if (from != to && to != HOST) {
        record_link_transfer(MICSIM_RECORD_SEND, target, bytes, begin_ns);
    }
}

/* Replaces old output files. An error is reported later, by COIEngineGetCount(). */
[[gnu::constructor]] static void start_recording(void)
{
    (void)micsim_record_start(NULL);
}
