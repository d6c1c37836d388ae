/* SPDX-License-Identifier: MIT */
/*
 * The core and the sink library in one host program, with a shim for sink/device.c: doorbells are
 * futexes, and streams are sockets. Both use the same addresses for the card's memory, so
 * ThreadSanitizer sees both ends of each ring.
 */
#include <assert.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "host-lib/core/internal.h"
#include "host-lib/core/queue.h"
#include "sink/device.h"
#include "sink/exec_request.h"
#include "sink/sink.h"

/* The range of a card with this number is one that ThreadSanitizer leaves to programs. */
#define CARD_INDEX 21
#define APERTURE (MICSIM_USER_BASE + CARD_INDEX * MICSIM_USER_SIZE)
#define THREADS 4
#define ROUNDS 20
#define CALLS 200

static struct micsim_status status;
static struct micsim_settings settings;
static struct micsim_card card = {.settings = &settings,
                                  .status = &status,
                                  .aperture = (uint8_t *)APERTURE,
                                  .aperture_bytes = MICSIM_USER_SIZE};
static struct micsim_process process = {.card = &card};

int device_get_fd(void)
{
    return -1;
}

uint64_t device_read_register(size_t offset)
{
    return CARD_INDEX;
}

long device_call(unsigned long request, uintptr_t argument)
{
    const struct micsim_doorbell_wait *wait_request = (void *)argument;

    return request == MICSIM_IOC_DOORBELL_RING
               ? syscall(SYS_futex, argument, FUTEX_WAKE, 1)
               : syscall(SYS_futex, wait_request->address, FUTEX_WAIT, wait_request->value,
                         request == MICSIM_IOC_DOORBELL_MONITOR
                             ? &(struct timespec){.tv_nsec = 200'000}
                             : NULL);
}

long stream_call(int stream, unsigned long request, uintptr_t argument)
{
    struct micsim_pin *pin = (void *)argument;

    if (request == MICSIM_IOC_PIN) {
        *(struct micsim_extent *)pin->extents =
            (struct micsim_extent){pin->address - APERTURE, pin->bytes};
        pin->count = 1;
    }
    return 0;
}

int stream_send(int stream, const struct micsim_message *head, const void *body, size_t bytes)
{
    return message_send(&process, stream, head, body, bytes);
}

static void *forward_doorbells(void *link)
{
    struct micsim_link_message message;

    while (read(*(int *)link, &message, sizeof(message)) > 0) {
        device_call(MICSIM_IOC_DOORBELL_RING, APERTURE + message.value);
    }
    return NULL;
}

/* Every 50th call takes long enough for the host thread to sleep. */
void increment(int *payload)
{
    if (++*payload % 50 == 0) {
        usleep(1000);
    }
}

static void *make_calls(void *)
{
    for (int round = 0; round < ROUNDS; round++) {
        const struct micsim_queue_spec spec = {.payload_bytes = sizeof(int)};
        struct micsim_queue *queue;
        card_address function;

        assert(micsim_process_lookup(&process, 0, &(const char *){"increment"}, 1, &function) == 0);
        assert(micsim_queue_create(&process, &spec, &queue) == 0);
        for (int i = 0, *payload = micsim_queue_get_payload(queue); i < CALLS; i++) {
            *payload = i;
            assert(micsim_queue_call(queue, function) == 0 && *payload == i + 1);
            /* Every 50th pause is long enough for the sink thread to sleep. */
            usleep(i % 50 ? 0 : 1000);
        }
        micsim_queue_destroy(queue);
    }
    return NULL;
}

int main(void)
{
    static int link[2];
    pthread_t threads[THREADS];
    char number[16];
    int control[2];

    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, link);
    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, control);
    card.launch.link = link[0];
    process.control = control[0];
    pthread_create(threads, NULL, forward_doorbells, &link[1]);
    snprintf(number, sizeof(number), "%d", control[1]);
    setenv(SINK_CONTROL_VARIABLE, number, true);
    assert(sink_attach() == 0 && packet_receive(process.control, &process.reply) == 0);

    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, make_calls, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert(micsim_process_shut_down(&process) == 0);
    sink_wait_for_shutdown();
    return 0;
}
