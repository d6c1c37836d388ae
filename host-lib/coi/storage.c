/* SPDX-License-Identifier: MIT */
#include "host-lib/coi/storage.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "firmware/abi/pages.h"
#include "host-lib/coi/profile.h"
#include "host-lib/coi/reference.h"
#include "host-lib/core/fault.h"
#include "host-lib/core/tolerance.h"

/*
 * The host replica uses no memory until it is written, and is followed by a guard page. An address
 * that sinks share is also reserved on the host, because no card maps anything in that range.
 */
static COIRESULT map_host_copy(struct storage *storage, uint32_t flags,
                               card_address *shared_address)
{
    size_t bytes = micsim_round_to_pages(storage->bytes);
    size_t stride = bytes + 2 * storage->padding_bytes + MICSIM_PAGE_SIZE;
    bool has_separate_sink_range = (flags & SAME_ADDRESS) == COI_SAME_ADDRESS_SINKS;
    size_t mapping_bytes = has_separate_sink_range ? 2 * stride : stride;
    char *mapping =
        mmap(NULL, mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (mapping == MAP_FAILED) {
        return COI_OUT_OF_MEMORY;
    }
    storage->mapping = mapping;
    storage->host = mapping + storage->padding_bytes;
    storage->mapping_bytes = mapping_bytes;
    if (flags & SAME_ADDRESS) {
        *shared_address = (uintptr_t)storage->host + (has_separate_sink_range ? stride : 0);
    }
    return mprotect(storage->host, bytes, PROT_READ | PROT_WRITE) == 0 ? COI_SUCCESS
                                                                       : COI_OUT_OF_MEMORY;
}

static COIRESULT add_sink(struct storage *storage, COIPROCESS handle, card_address address)
{
    struct process *process;
    COIRESULT result = process_find_alive(handle, &process);
    struct replica *replica = &storage->replicas[storage->replica_count];
    uint64_t card_bytes;

    if (result != COI_SUCCESS) {
        return result;
    }
    if (storage_find_replica(storage, handle)) {
        return COI_SUCCESS;
    }
    if (!process->run_function) {
        return COI_NOT_SUPPORTED;
    }
    card_bytes = micsim_card_get_registers(process->card)->memory_bytes;
    if (storage->mapping && storage->bytes > card_bytes) {
        return coi_explain(COI_OUT_OF_MEMORY,
                           "buffer size %" PRIu64 " MiB exceeds the card's %" PRIu64 " MiB",
                           storage->bytes >> 20, card_bytes >> 20);
    }
    replica->storage = storage;
    result = replica_attach(replica, process, address);
    storage->replica_count += result == COI_SUCCESS;
    return result;
}

static COIRESULT pin_sink_memory(struct replica *replica)
{
    struct storage *storage = replica->storage;
    int ret = -ECONNRESET;

    pthread_mutex_lock(&storage->lock);
    if (replica->core) {
        ret = micsim_memory_pin(replica->core, replica->address, storage->bytes, &replica->memory);
    }
    pthread_mutex_unlock(&storage->lock);
    return ret == -EFAULT ? COI_NOT_SUPPORTED : coi_convert_errno(ret);
}

static COIRESULT initialize_storage(struct storage *storage, const struct storage_spec *spec)
{
    card_address address = storage->is_sink_memory ? (uintptr_t)spec->memory : 0;
    COIRESULT result = COI_SUCCESS;

    if (!validity_init(&storage->validity, spec->bytes, storage->is_sink_memory ? 2 : 1)) {
        return COI_OUT_OF_MEMORY;
    }
    if (!spec->memory && micsim_fault_check_allocation() < 0) {
        return coi_explain_injected_fault(COI_OUT_OF_MEMORY);
    }
    if (spec->memory && !storage->is_sink_memory) {
        storage->host = spec->memory;
    } else {
        result = map_host_copy(storage, spec->flags, &address);
    }
    coi_lock();
    for (uint32_t i = 0; i < spec->process_count && result == COI_SUCCESS; i++) {
        result = add_sink(storage, spec->processes[i], address);
    }
    coi_unlock();
    return result == COI_SUCCESS && storage->is_sink_memory ? pin_sink_memory(&storage->replicas[1])
                                                            : result;
}

COIRESULT storage_create(const struct storage_spec *spec, struct storage **out)
{
    static atomic_uint created_count;
    struct storage *storage =
        spec->bytes <= MICSIM_USER_SIZE
            ? calloc(1, sizeof(*storage) + (spec->process_count + 1) * sizeof(struct replica))
            : NULL;
    COIRESULT result;

    if (!storage) {
        return COI_OUT_OF_MEMORY;
    }
    storage->number = ++created_count;
    snprintf(storage->name, sizeof(storage->name), "buffer %u", storage->number);
    storage->bytes = spec->bytes;
    storage->is_sink_memory = spec->flags & COI_SINK_MEMORY;
    storage->padding_bytes =
        storage->is_sink_memory ? 0 : micsim_tolerance_get_padding_bytes(spec->bytes);
    storage->order.is_enforced = spec->type == COI_BUFFER_NORMAL;
    TAILQ_INIT(&storage->order.waiting);
    pthread_mutex_init(&storage->lock, NULL);
    storage->replicas[storage->replica_count++].storage = storage;
    result = initialize_storage(storage, spec);
    if (result == COI_SUCCESS) {
        *out = storage;
    } else {
        COI_LOCK_BLOCK();

        storage_destroy(storage);
    }
    return result;
}

void storage_release(struct storage *storage)
{
    if (--storage->use_count == 0 && storage->is_closing) {
        coi_broadcast();
    }
}

static void free_memory(struct storage *storage)
{
    /* An eviction may be in progress. */
    pthread_mutex_lock(&storage->lock);
    for (unsigned int i = 1; i < storage->replica_count; i++) {
        if (storage->replicas[i].memory) {
            profile_record_free(&storage->replicas[i]);
            micsim_memory_release(storage->replicas[i].memory);
        }
    }
    pthread_mutex_unlock(&storage->lock);
    if (storage->mapping) {
        munmap(storage->mapping, storage->mapping_bytes);
    }
    free(storage->validity.runs);
}

void storage_destroy(struct storage *storage)
{
    storage->is_closing = true;
    reference_release_host_owned(storage);
    while (storage->use_count > 0) {
        coi_wait();
        reference_release_host_owned(storage);
    }
    for (unsigned int i = 1; i < storage->replica_count; i++) {
        process_retain_core(storage->replicas[i].process);
        if (storage->replicas[i].is_in_process_list) {
            replica_remove(&storage->replicas[i]);
        }
    }
    coi_unlock();
    free_memory(storage);
    coi_lock();
    for (unsigned int i = 1; i < storage->replica_count; i++) {
        micsim_address_release(&storage->replicas[i].range);
        process_release_core(storage->replicas[i].process);
        process_unref(storage->replicas[i].process);
    }
    free(storage);
}

struct replica *storage_find_replica(struct storage *storage, COIPROCESS process)
{
    for (unsigned int i = 1; i < storage->replica_count; i++) {
        if (storage->replicas[i].process->handle == process) {
            return &storage->replicas[i];
        }
    }
    return process == COI_PROCESS_SOURCE ? &storage->replicas[0] : NULL;
}
