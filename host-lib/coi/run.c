/* SPDX-License-Identifier: MIT */
/* Running a function on a pipeline. */
#include "firmware/abi/copy.h"
#include "host-lib/coi/buffer.h"
#include "host-lib/coi/handle.h"
#include "host-lib/coi/library.h"
#include "host-lib/coi/notification.h"
#include "host-lib/coi/operation_queue.h"
#include "host-lib/coi/pipeline.h"
#include "host-lib/coi/profile.h"
#include "host-lib/coi/record.h"
#include "host-lib/coi/reference.h"
#include "host-lib/coi/transfer.h"
#include "host-lib/core/tolerance.h"

struct run_buffer {
    struct range range;
    struct replica *replica;
    COI_ACCESS_FLAGS flags; /* without ADDREF */
    bool adds_reference;
    struct access access;
};

/* The copy of the misc data follows the buffers. */
struct run {
    struct operation operation;
    struct pipeline *pipeline;
    struct micsim_coi_call call;
    const void *misc;
    void *result;
    uint32_t pinned_count;
    struct run_buffer buffers[];
};

static card_address get_sink_address(const struct run_buffer *buffer)
{
    return buffer->replica->address + buffer->range.offset;
}

static COIRESULT send_buffers(struct run *run)
{
    static const unsigned int flags[] = {[COI_SINK_READ] = TRANSFER_MOVE,
                                         [COI_SINK_WRITE] = TRANSFER_MOVE | TRANSFER_EXCLUSIVE,
                                         [COI_SINK_WRITE_ENTIRE] = TRANSFER_EXCLUSIVE};
    COIRESULT result = COI_SUCCESS;

    /* Pin all replicas first, so that committing one cannot evict another. */
    while (run->pinned_count < run->call.buffer_count) {
        run->buffers[run->pinned_count++].replica->pin_count++;
    }
    for (uint32_t i = 0; i < run->call.buffer_count && !result; i++) {
        const struct run_buffer *buffer = &run->buffers[i];

        pthread_mutex_lock(&buffer->range.storage->lock);
        result = transfer_make_valid(buffer->replica, buffer->range.offset, buffer->range.bytes,
                                     flags[buffer->flags]);
        pthread_mutex_unlock(&buffer->range.storage->lock);
        if (result == COI_SUCCESS && buffer->adds_reference) {
            COI_LOCK_BLOCK();

            result = reference_add_for_function(buffer->replica, get_sink_address(buffer),
                                                buffer->flags != COI_SINK_READ);
        }
    }
    return result;
}

static COIRESULT send_table(struct run *run)
{
    struct pipeline *pipeline = run->pipeline;
    uint32_t count = run->call.buffer_count;
    uint64_t *table =
        (uint64_t *)((char *)micsim_queue_get_payload(pipeline->queue) + TABLE_OFFSET);

    run->call.buffers = micsim_queue_get_payload_address(pipeline->queue) + TABLE_OFFSET;
    if (count > SHORT_TABLE_BUFFERS) {
        int ret = pipeline->long_table ? 0
                                       : micsim_memory_map(pipeline->process->core,
                                                           TABLE_BYTES(COI_PIPELINE_MAX_IN_BUFFERS),
                                                           &pipeline->long_table);

        table = ret == 0 ? micsim_memory_get_view(pipeline->long_table) : NULL;
        if (!table) {
            return ret < 0 ? coi_convert_errno(ret) : COI_OUT_OF_MEMORY;
        }
        run->call.buffers = micsim_memory_get_address(pipeline->long_table);
    }
    for (uint32_t i = 0; i < count; i++) {
        table[i] = get_sink_address(&run->buffers[i]);
        table[count + i] = run->buffers[i].range.bytes;
    }
    return COI_SUCCESS;
}

static COIRESULT call_sink_function(struct run *run)
{
    struct micsim_queue *queue = run->pipeline->queue;
    struct process *process = run->pipeline->process;
    char *payload = micsim_queue_get_payload(queue);
    int ret;

    run->call.start_token = process->listener_count > 0 ? (uintptr_t)run->pipeline->handle : 0;
    /* When a call is repeated, this leaves the line in the cache of the card's CPU. */
    if (memcmp(payload, &run->call, sizeof(run->call)) != 0) {
        memcpy(payload, &run->call, sizeof(run->call));
    }
    if (run->misc) {
        copy_transfer_bytes(payload + MICSIM_COI_MISC_OFFSET, run->misc, run->call.misc_bytes);
    }
    micsim_tolerance_begin_run(process->core);
    if (micsim_profiling) {
        micsim_profile_begin_region(process->core);
    }
    MICSIM_RECORD(.head.kind = MICSIM_RECORD_REGION_BEGIN);
    ret = micsim_queue_run(queue, process->run_function, run->call.function);
    MICSIM_RECORD(.head.kind = MICSIM_RECORD_REGION_END);
    if (micsim_profiling) {
        micsim_profile_end_region(process->core);
    }
    micsim_tolerance_end_run(process->core, NULL, NULL, stderr);
    if (ret == 0 && run->result) {
        copy_transfer_bytes(run->result, payload + MICSIM_COI_RESULT_OFFSET(run->call.misc_bytes),
                            run->call.result_bytes);
    }
    return coi_convert_errno(ret);
}

static COIRESULT check_redzones(const struct run *run)
{
    COIRESULT result = COI_SUCCESS;

    for (uint32_t i = 0; i < run->call.buffer_count && !result; i++) {
        struct storage *storage = run->buffers[i].range.storage;

        if (!storage->mapping) {
            pthread_mutex_lock(&storage->lock);
            result = replica_check_redzone(run->buffers[i].replica);
            pthread_mutex_unlock(&storage->lock);
        }
    }
    return result;
}

static COIRESULT run_function(struct operation *operation)
{
    struct run *run = (struct run *)operation;
    struct process *process = operation->process;
    COIRESULT result;

    process->running_functions++;
    result = process->is_draining ? COI_PROCESS_DIED : COI_SUCCESS;
    if (result == COI_SUCCESS) {
        notify_listeners(operation, RUN_FUNCTION_READY);
    }
    if (result == COI_SUCCESS && run->call.buffer_count > 0) {
        result = send_buffers(run);
        result = result ? result : send_table(run);
    }
    result = result ? result : call_sink_function(run);
    result = result ? result : check_redzones(run);
    process->running_functions--;
    if (result == COI_SUCCESS) {
        notify_listeners(operation, RUN_FUNCTION_COMPLETE);
    }
    return result;
}

static void finish_run(struct operation *operation)
{
    struct run *run = (struct run *)operation;

    for (uint32_t i = 0; i < run->call.buffer_count; i++) {
        run->buffers[i].replica->pin_count -= i < run->pinned_count;
        access_release(&run->buffers[i].access);
        storage_release(run->buffers[i].range.storage);
    }
    if (--run->pipeline->pending_count == 0 && run->pipeline->is_closing) {
        coi_broadcast();
    }
    process_release_core(operation->process);
}

static const struct operation_type run_type = {MICSIM_COI_EVENT_FUNCTION, run_function, finish_run};

static COIRESULT check_buffers(const struct process *process, uint32_t count,
                               const COIBUFFER *handles, const COI_ACCESS_FLAGS *access)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct buffer *buffer = buffer_find(handles[i]);

        if (!buffer) {
            return COI_INVALID_HANDLE;
        }
        if (access[i] < COI_SINK_READ || access[i] > COI_SINK_WRITE_ENTIRE_ADDREF) {
            return COI_OUT_OF_RANGE;
        }
        if (!storage_find_replica(buffer->storage, process->handle)) {
            return COI_MISSING_DEPENDENCY;
        }
        if (buffer_is_busy(buffer)) {
            return COI_RETRY;
        }
    }
    return COI_SUCCESS;
}

/*
 * A buffer that is passed twice requests only the stronger access, or the function would deadlock.
 */
static void acquire_buffers(struct run *run, const COIBUFFER *handles,
                            const COI_ACCESS_FLAGS *access)
{
    for (uint32_t i = 0; i < run->call.buffer_count; i++) {
        const struct buffer *buffer = buffer_find(handles[i]);
        struct run_buffer *use = &run->buffers[i];

        use->range = buffer_retain_range(buffer, 0, buffer->bytes);
        use->replica = storage_find_replica(buffer->storage, run->operation.process->handle);
        use->adds_reference = access[i] >= COI_SINK_READ_ADDREF;
        use->flags =
            use->adds_reference ? access[i] - COI_SINK_READ_ADDREF + COI_SINK_READ : access[i];
        if (!buffer->storage->strongest_use || use->flags != COI_SINK_READ) {
            buffer->storage->strongest_use = use;
        }
    }
    for (uint32_t i = 0; i < run->call.buffer_count; i++) {
        struct run_buffer *use = &run->buffers[i];
        struct storage *storage = use->range.storage;

        if (storage->strongest_use == use) {
            access_request(&use->access, &storage->order,
                           use->flags == COI_SINK_READ ? ACCESS_READ : ACCESS_WRITE,
                           &run->operation);
            storage->strongest_use = NULL;
        }
    }
}

static COIRESULT check_call(const struct pipeline *pipeline, const struct micsim_coi_call *call,
                            const COIBUFFER *buffers, const COI_ACCESS_FLAGS *access,
                            const void *misc, const void *result)
{
    if (!pipeline || pipeline->is_closing) {
        return COI_INVALID_HANDLE;
    }
    if (!process_is_alive(pipeline->process)) {
        return process_report_termination(pipeline->process);
    }
    if (!symbol_get_name(pipeline->process, (COIFUNCTION)call->function)) {
        return COI_INVALID_HANDLE;
    }
    if (call->buffer_count > COI_PIPELINE_MAX_IN_BUFFERS ||
        call->misc_bytes > COI_PIPELINE_MAX_IN_MISC_DATA_LEN) {
        return COI_OUT_OF_RANGE;
    }
    if (coi_is_array_mismatched(call->buffer_count, buffers) ||
        coi_is_array_mismatched(call->buffer_count, access) ||
        coi_is_array_mismatched(call->misc_bytes, misc) ||
        coi_is_array_mismatched(call->result_bytes, result)) {
        return COI_ARGUMENT_MISMATCH;
    }
    return check_buffers(pipeline->process, call->buffer_count, buffers, access);
}

COIRESULT COIPipelineRunFunction(COIPIPELINE handle, COIFUNCTION function, uint32_t buffer_count,
                                 const COIBUFFER *buffers, const COI_ACCESS_FLAGS *access,
                                 uint32_t dependency_count, const COIEVENT *dependencies,
                                 const void *misc, uint16_t misc_length, void *result,
                                 uint16_t result_length, COIEVENT *completion)
{
    COI_LOCK_BLOCK();
    const struct micsim_coi_call call = {.function = (card_address)function,
                                         .buffer_count = buffer_count,
                                         .misc_bytes = misc_length,
                                         .result_bytes = result_length};
    struct pipeline *pipeline = handle_find(HANDLE_PIPELINE, handle);
    size_t copied_bytes = completion_blocks(completion) ? 0 : misc_length;
    COIRESULT check_result = check_call(pipeline, &call, buffers, access, misc, result);
    struct run *run =
        check_result
            ? NULL
            : operation_create(&run_type, sizeof(*run) + buffer_count * sizeof(struct run_buffer) +
                                              copied_bytes);

    if (!run) {
        if (completion_takes_event(completion)) {
            *completion = (COIEVENT){0};
        }
        return check_result ? check_result : COI_OUT_OF_MEMORY;
    }
    run->pipeline = pipeline;
    run->call = call;
    run->misc = copied_bytes > 0 ? memcpy(&run->buffers[buffer_count], misc, copied_bytes) : misc;
    run->result = result;
    run->operation.queue = pipeline->operation_queue;
    run->operation.process = pipeline->process;
    run->operation.needs_process = true;
    pipeline->pending_count++;
    process_retain_core(pipeline->process);
    acquire_buffers(run, buffers, access);
    return operation_submit(&run->operation,
                            &(struct schedule){dependency_count, dependencies, completion}, 0);
}

const char *run_get_function_name(const struct operation *operation)
{
    return symbol_get_name(operation->process,
                           (COIFUNCTION)((struct run *)operation)->call.function);
}

static struct run *get_active_run(const struct pipeline *pipeline)
{
    struct operation *first =
        pipeline->operation_queue ? TAILQ_FIRST(&pipeline->operation_queue->operations) : NULL;

    return first && first->is_started ? (struct run *)first : NULL;
}

struct replica *run_find_buffer(const struct process *process, card_address address, bool *writes)
{
    const struct pipeline *pipeline;

    LIST_FOREACH (pipeline, &process->pipelines, link) {
        const struct run *run = get_active_run(pipeline);

        for (uint32_t i = 0; run && i < run->call.buffer_count; i++) {
            if (get_sink_address(&run->buffers[i]) == address) {
                *writes = run->buffers[i].flags != COI_SINK_READ;
                return run->buffers[i].replica;
            }
        }
    }
    return NULL;
}

COIRESULT run_notify_start(struct process *process, COIPIPELINE handle)
{
    const struct pipeline *pipeline;
    const struct run *run;
    struct notification_context context;
    COIEVENT event;

    coi_lock();
    pipeline = handle_find(HANDLE_PIPELINE, handle);
    run = pipeline && pipeline->process == process ? get_active_run(pipeline) : NULL;
    if (!run) {
        coi_unlock();
        return COI_INVALID_HANDLE;
    }
    event = operation_get_event(&run->operation);
    context = run->operation.context;
    coi_unlock();
    notification_send(process, RUN_FUNCTION_START, event, context);
    return COI_SUCCESS;
}
