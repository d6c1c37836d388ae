/* SPDX-License-Identifier: MIT */
/*
 * The data of a buffer, shared with its sub-buffers: one replica on the host and one in each sink.
 * The caller must hold `coi_mutex` unless a function says otherwise.
 */
#ifndef MICSIM_COI_STORAGE_H
#define MICSIM_COI_STORAGE_H

#include "host-lib/coi/access.h"
#include "host-lib/coi/replica.h"
#include "host-lib/coi/validity.h"

/* A set of replicas is a 64-bit mask, in which bit 0 is the host. */
#define MAX_SINKS 63
#define ALL_REPLICAS UINT64_MAX

#define SAME_ADDRESS (COI_SAME_ADDRESS_SINKS | COI_SAME_ADDRESS_SINKS_AND_SOURCE)

struct storage {
    unsigned int number;                    /* from 1, in the order of creation */
    char name[sizeof("buffer 4294967295")]; /* with that number, for reports and profiles */
    uint64_t bytes;
    size_t padding_bytes; /* on each side of a sink's replica; 0 unless MICSIM_STRICT is 0 */
    char *host;
    void *mapping; /* the library's host mapping; NULL if `host` is user memory */
    size_t mapping_bytes;
    bool is_sink_memory;

    struct access_order order;
    unsigned int use_count; /* operations, maps and references that retain the storage */
    bool is_closing;
    LIST_HEAD(, reference) references;
    struct run_buffer *strongest_use; /* temporary, for a function that lists the buffer twice */

    /*
     * Held during copies, so never wait for it with `coi_mutex` held. Protects `validity` and the
     * memory of the replicas.
     */
    pthread_mutex_t lock;
    struct validity validity;

    unsigned int replica_count;
    struct replica replicas[];
};

struct storage_spec {
    uint64_t bytes;
    COI_BUFFER_TYPE type;
    uint32_t flags;
    void *memory; /* user memory on the host or, with COI_SINK_MEMORY, in the sink; may be NULL */
    uint32_t process_count;
    const COIPROCESS *processes;
};

/*
 * Create the storage that `spec` describes, and store it in `*out` for storage_destroy(). The
 * caller must not hold `coi_mutex`. Returns COI_SUCCESS, or an error for COIBufferCreate().
 */
COIRESULT storage_create(const struct storage_spec *spec, struct storage **out);

/* Wait until `storage->use_count` is 0, then free `storage`. Temporarily releases `coi_mutex`. */
void storage_destroy(struct storage *storage);

/* Decrement `storage->use_count`, and wake storage_destroy() if it reaches 0. */
void storage_release(struct storage *storage);

/* Returns the replica of `storage` in `process`, which may be COI_PROCESS_SOURCE, or NULL. */
struct replica *storage_find_replica(struct storage *storage, COIPROCESS process);

/* Returns the bit of `replica` in a set of replicas. Needs no lock. */
static inline uint64_t replica_get_bit(const struct replica *replica)
{
    return 1ULL << (replica - replica->storage->replicas);
}

#endif
