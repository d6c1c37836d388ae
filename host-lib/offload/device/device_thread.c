/* SPDX-License-Identifier: MIT */
#include "host-lib/offload/device/device_thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "host-lib/core/error.h"
#include "host-lib/offload/base/allocator.h"
#include "host-lib/offload/base/fatal_error.h"
#include "host-lib/offload/base/options.h"

#define MAX_DEVICE_THREADS 512

static thread_local struct device_thread *current_threads[MICSIM_MAX_CARDS];
static pthread_key_t thread_key;

int device_thread_create(struct device *device, const cpu_set_t *cpus, struct device_thread **out)
{
    struct micsim_queue_spec spec = {.payload_bytes = sizeof(struct offload_request),
                                     .stack_bytes = options_get()->stack_bytes,
                                     .cpus =
                                         cpus ?: (CPU_COUNT(&device->cpus) ? &device->cpus : NULL)};
    struct micsim_queue *queue;

    if (++device->thread_count > MAX_DEVICE_THREADS) {
        failure_begin();
        failure_print_line("number of host threads doing offload exceeds maximum of %d",
                           MAX_DEVICE_THREADS);
        failure_abort();
    }
    int ret = micsim_queue_create(device->process, &spec, &queue);

    if (ret == -ECONNRESET) {
        device->thread_count--;
        return ret;
    }
    if (ret < 0) {
        device_fail_action(device, "cannot create pipeline on the device", ret, NULL);
    }
    *out = allocate_zeroed(sizeof(**out));
    **out = (struct device_thread){.device = device,
                                   .queue = queue,
                                   .request = micsim_queue_get_payload(queue),
                                   .block_address = micsim_queue_get_payload_address(queue) +
                                                    offsetof(struct offload_request, block)};
    pthread_mutex_lock(&device->threads_lock);
    LIST_INSERT_HEAD(&device->threads, *out, link);
    pthread_mutex_unlock(&device->threads_lock);
    return 0;
}

static void destroy_device_thread(struct async_operation *operation)
{
    struct device_thread *thread = (struct device_thread *)operation;

    pthread_mutex_lock(&thread->device->threads_lock);
    LIST_REMOVE(thread, link);
    pthread_mutex_unlock(&thread->device->threads_lock);
    micsim_queue_destroy(thread->queue);
    thread->device->thread_count--;
    free(thread);
}

void device_thread_retire(struct device_thread *thread)
{
    thread->retirement.run = destroy_device_thread;
    async_queue_retire(thread->copy_queue, NULL);
    async_queue_retire(thread->call_queue, &thread->retirement);
}

void device_threads_reset(void)
{
    memset(current_threads, 0, sizeof(current_threads));
}

static void retire_host_thread(void *unused)
{
    for (size_t i = 0; i < MICSIM_MAX_CARDS; i++) {
        if (current_threads[i]) {
            device_thread_retire(current_threads[i]);
        }
    }
    device_threads_reset();
}

__attribute__((constructor)) static void create_thread_key(void)
{
    int error = pthread_key_create(&thread_key, retire_host_thread);

    if (error) {
        message_print(ERROR_PREFIX "thread key create failed with error %d", error);
    }
}

int device_thread_get_current(struct device *device, struct device_thread **out)
{
    struct device_thread **thread = &current_threads[device->number];

    if (!*thread) {
        int ret = device_thread_create(device, NULL, thread);

        if (ret < 0) {
            return ret;
        }
        pthread_setspecific(thread_key, *thread);
    }
    *out = *thread;
    return 0;
}

/* A loop repeats its request, and even a read would take the cache line from the card's core. */
static void set_request(struct device_thread *thread, card_address function,
                        const uint64_t arguments[3])
{
    if (function != thread->last_function ||
        memcmp(arguments, thread->last_arguments, sizeof(thread->last_arguments)) != 0) {
        thread->request->function = thread->last_function = function;
        memcpy(thread->request->arguments, arguments, sizeof(thread->last_arguments));
        memcpy(thread->last_arguments, arguments, sizeof(thread->last_arguments));
    }
}

static int send_request(struct device_thread *thread, card_address function,
                        const uint64_t arguments[3], bool is_region)
{
    const card_address *functions = thread->device->functions;

    /* A barrier here would wait for the stores of the data, which the ring's own does later. */
    atomic_store_explicit(&thread->busy, true, memory_order_relaxed);
    set_request(thread, function, arguments);
    /* If `function` is a launcher, its first argument is the region. */
    int ret = is_region
                  ? micsim_queue_run(thread->queue, functions[CARD_RUN], function + arguments[0])
                  : micsim_queue_call(thread->queue, functions[CARD_CALL]);

    atomic_store_explicit(&thread->busy, false, memory_order_relaxed);
    return ret;
}

int device_thread_call(struct device_thread *thread, card_address function, uint64_t arguments[3])
{
    int ret = send_request(thread, function, arguments, false);

    arguments[0] = thread->last_arguments[0] = thread->request->arguments[0];
    return ret;
}

int device_thread_call_idle(struct device_thread *thread, card_address function,
                            const uint64_t arguments[3])
{
    set_request(thread, function, arguments);
    return micsim_queue_call(thread->queue, thread->device->functions[CARD_RUN]);
}

int device_thread_run_region(struct device_thread *thread, card_address region,
                             const uint64_t arguments[3])
{
    return send_request(thread, region, arguments, true);
}

bool device_threads_are_busy(struct device *device)
{
    const struct device_thread *thread;
    bool busy = false;

    pthread_mutex_lock(&device->threads_lock);
    LIST_FOREACH (thread, &device->threads, link) {
        busy |= thread->busy;
    }
    pthread_mutex_unlock(&device->threads_lock);
    return busy;
}

int device_thread_call_named(struct device_thread *thread, const char *library, const char *name,
                             uint64_t arguments[3])
{
    struct micsim_process *process = thread->device->process;
    card_address function;
    card_address handle;
    int ret = micsim_process_lookup(process, 0, &name, 1, &function);

    if (ret == 0 && !function) {
        ret = micsim_process_load(process, library, RTLD_NOW | RTLD_GLOBAL, &handle);
        ret = ret < 0 ? ret : micsim_process_lookup(process, handle, &name, 1, &function);
    }
    if (ret == 0 && !function) {
        ret = micsim_set_error(ENOENT, "the card's %s has no %s", library, name);
    }
    return ret < 0 ? ret : device_thread_call(thread, function, arguments);
}

int device_thread_read(struct device_thread *thread, card_address from, void *to, size_t bytes)
{
    for (size_t done = 0, chunk_bytes; done < bytes; done += chunk_bytes) {
        chunk_bytes = MIN(bytes - done, OFFLOAD_BLOCK_BYTES);
        int ret =
            device_thread_call(thread, thread->device->functions[CARD_COPY],
                               (uint64_t[3]){thread->block_address, from + done, chunk_bytes});

        if (ret < 0) {
            return ret;
        }
        memcpy((char *)to + done, device_thread_get_block(thread), chunk_bytes);
    }
    return 0;
}
