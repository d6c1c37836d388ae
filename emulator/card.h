/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the card that this process emulates. The big QEMU lock protects it. */
#ifndef MICSIM_EMULATOR_CARD_H
#define MICSIM_EMULATOR_CARD_H

#include "qemu/osdep.h"

#include "firmware/abi/link.h"

#define CARD_MAX_CPUS 256
#define CARD_NO_NODE UINT32_MAX

struct card {
    /* Properties of the QEMU machine. */
    uint32_t index;
    uint32_t device_id;
    uint32_t core_khz;
    uint32_t direct_budget; /* instructions under TCG before direct execution; 0 disables that */
    uint32_t numa_node;     /* the host's NUMA node to bind to, or CARD_NO_NODE */
    uint32_t link_fd;  /* if not 0, a private card's only host link; the card exits at its EOF */
    char *socket_path; /* if not NULL, the socket to which any number of hosts connect */
    bool auto_boot;    /* boot without waiting for MICSIM_LINK_BOOT */

    bool should_autostart; /* QEMU's command line does not request a paused start */
    bool has_booted;       /* the guest has requested its snapshot, or was restored from one */
    unsigned int cores;
    uint64_t memory_bytes;
    uint8_t *memory; /* the mapping of `memory_fd`; constant once the machine is created */
    int memory_fd;
    struct micsim_status *status; /* the mapping of `status_fd`, which hosts map read-only */
    int status_fd;
};

extern struct card card;

/*
 * Release the host memory behind `bytes` bytes of card memory at the physical address `address`.
 * The range then reads as zeros. Returns 0 or a negative errno. Needs no lock.
 */
int card_discard_memory(uint64_t address, uint64_t bytes);

/*
 * Returns a host pointer to the `bytes` bytes at the physical address `address`, or NULL if the
 * range is not entirely in card memory. Needs no lock.
 */
static inline void *card_resolve_range(uint64_t address, uint64_t bytes)
{
    if (address > card.memory_bytes || bytes > card.memory_bytes - address) {
        return NULL;
    }
    return card.memory + address;
}

#endif
