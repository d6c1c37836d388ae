/* SPDX-License-Identifier: MIT */
#include "host-lib/coi/profile.h"

#include "host-lib/coi/pipeline.h"

static thread_local struct micsim_profile_site current_site = {.model = MICSIM_PROFILE_COI};

void profile_set_operation(const struct operation *operation)
{
    static uint64_t execution_count;
    bool is_function = operation && operation->type->kind == MICSIM_COI_EVENT_FUNCTION;

    current_site.function = is_function ? run_get_function_name(operation) : NULL;
    current_site.execution = ++execution_count;
}

/* Records an allocation if `copy` is NULL. */
static void record_event(const struct replica *replica, const struct micsim_profile_copy *copy)
{
    const struct storage *storage = replica->storage;
    struct micsim_profile_buffer buffer = {replica,         (uintptr_t)storage->host,
                                           storage->bytes,  replica->core,
                                           replica->memory, storage->padding_bytes};
    struct micsim_profile_site site = current_site;

    site.variable = storage->name;
    if (copy) {
        micsim_profile_record_copy(&site, &buffer, copy);
    } else {
        micsim_profile_record_allocation(&site, &buffer);
    }
}

void profile_record_allocation(const struct replica *replica)
{
    record_event(replica, NULL);
}

void profile_record_write(const struct replica *target, uint64_t offset,
                          const struct replica *origin, const char *from, uint64_t bytes)
{
    if (origin && origin->process) {
        micsim_profile_record_read(origin);
    } else if (target && target->process) {
        record_event(target, &(struct micsim_profile_copy){true, offset, bytes, from});
    }
}

void profile_record_read(const struct replica *origin, uint64_t offset, const char *to,
                         uint64_t bytes)
{
    if (origin->process) {
        record_event(origin, &(struct micsim_profile_copy){false, offset, bytes, to});
    }
}
