/* SPDX-License-Identifier: GPL-2.0-only */
#include "emulator/mailbox.h"

#include <sys/random.h>

#include "exec/address-spaces.h"
#include "hw/i386/apic-msidef.h"
#include "hw/i386/apic_internal.h"
#include "hw/pci/msi.h"
#include "qapi/error.h"
#include "qemu/futex.h"
#include "qemu/memfd.h"
#include "qemu/timer.h"
#include "target/i386/cpu.h"

#include "emulator/cpu/pinned_code.h"
#include "emulator/direct/direct.h"
#include "emulator/link.h"
#include "emulator/monitor.h"
#include "emulator/snapshot.h"
#include "emulator/streams.h"

static GQueue events = G_QUEUE_INIT;
/* The CPU that last waited on each doorbell. Interrupting that CPU saves the card an IPI. */
static GHashTable *listeners;

static void send_interrupt(CPUState *target)
{
    X86CPU *cpu = X86_CPU(target ? target : qemu_get_cpu(0));
    MSIMessage message = {
        .address = APIC_DEFAULT_ADDRESS | (uint64_t)cpu->apic_id << MSI_ADDR_DEST_ID_SHIFT,
        .data = MICSIM_VECTOR,
    };

    APIC_COMMON_GET_CLASS(cpu->apic_state)->send_msi(&message);
}

void mailbox_post_event(uint64_t event, CPUState *cpu)
{
    g_queue_push_tail(&events, GSIZE_TO_POINTER(event));
    send_interrupt(cpu);
}

void mailbox_ring_doorbell(uint64_t address)
{
    gpointer cpu = NULL;

    /*
     * After a late interrupt, the waiting thread finds the doorbell's value unchanged and sleeps
     * again without repeating MICSIM_OP_LISTEN. So post the event even if `address` has no
     * listener.
     */
    g_hash_table_steal_extended(listeners, GSIZE_TO_POINTER(address), NULL, &cpu);
    mailbox_post_event(address | MICSIM_EVENT_DOORBELL, cpu);
}

void mailbox_signal_boot(void)
{
    card.status->registers.boot_signal = 1;
    if (card.status->registers.state == MICSIM_STATE_READY) {
        send_interrupt(NULL);
    }
}

static int64_t append_log(const char *text, uint64_t bytes)
{
    struct micsim_status *status = card.status;

    for (uint64_t i = 0; i < bytes; i++) {
        status->log[(status->log_written + i) % MICSIM_LOG_BYTES] = text[i];
    }
    qatomic_store_release(&status->log_written, status->log_written + bytes);
    return 0;
}

static int64_t execute_command(const struct micsim_command *command)
{
    void *data = card_resolve_range(
        command->address, command->op == MICSIM_OP_MONITOR ? sizeof(uint32_t) : command->length);

    if (!data) {
        return -EFAULT;
    }
    switch (command->op) {
    case MICSIM_OP_LOG:
        return append_log(data, command->length);
    case MICSIM_OP_LISTEN:
        g_hash_table_insert(listeners, GSIZE_TO_POINTER(command->address), current_cpu);
        return 0;
    case MICSIM_OP_MONITOR:
        return monitor_wait_for_word(data, command->stream, command->length);
    case MICSIM_OP_DISCARD:
        return card_discard_memory(command->address, command->length);
    case MICSIM_OP_PIN:
    case MICSIM_OP_UNPIN:
        pinned_code_update_pins(data, command->length / sizeof(struct micsim_extent),
                                command->op == MICSIM_OP_PIN);
        return 0;
    case MICSIM_OP_INVALIDATE:
        return command->length == sizeof(struct micsim_invalidation) ? direct_invalidate_range(data)
                                                                     : -EINVAL;
    case MICSIM_OP_RELEASE_SPACE:
        return direct_release_space(command->address);
    case MICSIM_OP_SNAPSHOT:
        return snapshot_request(data, command->length);
    default:
        return streams_execute_command(command, data);
    }
}

/*
 * Commands write card memory without QEMU's dirty tracking. That is safe for translated code
 * because the driver passes only stack and slab addresses, and the kernel clears a page before it
 * contains code again.
 */
static void start_command(uint64_t address)
{
    struct micsim_command *shared = card_resolve_range(address, sizeof(*shared));

    if (shared) {
        struct micsim_command command = *shared;

        shared->result = execute_command(&command);
    }
}

static void set_state(uint64_t state)
{
    qatomic_store_release(&card.status->registers.state, state);
    if (state > MICSIM_STATE_ONLINE) {
        streams_close_all();
    }
    link_broadcast_state();
}

static uint64_t read_register(void *opaque, hwaddr offset, unsigned int bytes)
{
    uint64_t value = 0;

    switch (offset) {
    case MICSIM_REGISTER(event):
        return GPOINTER_TO_SIZE(g_queue_pop_head(&events));
    case MICSIM_REGISTER(wall_clock):
        return get_clock_realtime();
    case MICSIM_REGISTER(random):
        return getrandom(&value, sizeof(value), 0) < 0 ? 0 : value;
    default:
        if (offset < MICSIM_REGISTER(doorbell)) {
            memcpy(&value, (char *)&card.status->registers + offset, bytes);
        }
        return value;
    }
}

static void write_register(void *opaque, hwaddr offset, uint64_t value, unsigned int bytes)
{
    switch (offset) {
    case MICSIM_REGISTER(doorbell):
        if (card_resolve_range(value, sizeof(uint32_t))) {
            qemu_futex_wake(card.memory + value, INT_MAX);
        }
        break;
    case MICSIM_REGISTER(command):
        start_command(value);
        break;
    case MICSIM_REGISTER(state):
        set_state(value);
        break;
    default:
        if (offset >= MICSIM_REGISTER(post_code) && offset < MICSIM_REGISTER(doorbell)) {
            memcpy((char *)&card.status->registers + offset, &value, bytes);
        }
    }
}

static const MemoryRegionOps operations = {
    .read = read_register,
    .write = write_register,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = {.min_access_size = 4, .max_access_size = 8},
    .impl = {.min_access_size = 4, .max_access_size = 8},
};

void mailbox_init(void)
{
    static MemoryRegion region;

    card.status = qemu_memfd_alloc("micsim-status", sizeof(*card.status),
                                   F_SEAL_GROW | F_SEAL_SHRINK, &card.status_fd, &error_fatal);
    fcntl(card.status_fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE | F_SEAL_SEAL);
    card.status->registers = (struct micsim_registers){
        .magic = MICSIM_MAGIC,
        .version = MICSIM_ABI_VERSION,
        .index = card.index,
        .device_id = card.device_id,
        .cores = card.cores,
        .core_khz = card.core_khz,
        .memory_bytes = card.memory_bytes,
    };
    listeners = g_hash_table_new(NULL, NULL);
    pinned_code_init();
    streams_init();
    memory_region_init_io(&region, NULL, &operations, NULL, "mailbox", MICSIM_PAGE_SIZE);
    memory_region_add_subregion(get_system_memory(), MICSIM_MAILBOX_BASE, &region);
}
