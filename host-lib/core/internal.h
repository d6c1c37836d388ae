/* SPDX-License-Identifier: MIT */
/*
 * The core's private structures and functions. A function needs no lock unless its comment names
 * one.
 */
#ifndef MICSIM_CORE_INTERNAL_H
#define MICSIM_CORE_INTERNAL_H

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "firmware/abi/link.h"
#include "firmware/abi/messages.h"
#include "host-lib/core/crash/capture.h"
#include "host-lib/core/error.h"
#include "host-lib/core/launch.h"
#include "host-lib/core/maps.h"
#include "host-lib/core/memory.h"
#include "host-lib/core/system.h"

struct micsim_card {
    unsigned int index;
    const struct micsim_settings *settings;
    struct micsim_launch launch;
    int aperture_fd;
    uint8_t *aperture; /* the host's mapping of the card's physical memory */
    uint64_t aperture_bytes;
    const volatile struct micsim_status *status;
    bool online;
    struct micsim_watchpoint_header *watchpoints; /* NULL unless watchpoints are enabled */
    bool watchpoints_changed;                     /* a CPU may not yet check a new mark */

    /* Guards the following fields, and serializes the watchpoint calls of tolerance.c. */
    pthread_mutex_t tolerance_lock;
    LIST_HEAD(, watched_buffer) watched_buffers;
    bool lacks_watchpoints;
};

/* Interrupt `card` to wake the thread that waits on `doorbell`, an address in its aperture. */
void card_ring_doorbell(struct micsim_card *card, const volatile void *doorbell);

/*
 * Returns why `card` stopped: its kernel's panic line or its emulator's error message, which the
 * caller frees. Returns NULL if there is neither.
 */
char *card_read_failure_reason(struct micsim_card *card);

/*
 * Open `count` streams to `service` on `card`, and store the host's ends in `host_sockets`. Returns
 * 0 or a negative errno.
 */
int card_open_streams(struct micsim_card *card, uint32_t service, int *host_sockets,
                      unsigned int count);

/*
 * Send the string `request`, unless it is NULL, to `service` on `card`, and read the reply to its
 * end. Stores it, NUL-terminated, in `*out`, which the caller frees, and its size in `*out_bytes`.
 * Returns 0 or a negative errno: -EIO if the reply is empty.
 */
int card_query_service(struct micsim_card *card, uint32_t service, const char *request, char **out,
                       size_t *out_bytes);

struct uploaded_file {
    SLIST_ENTRY(uploaded_file) next;
    const void *data;
    size_t bytes;
    char path[]; /* relative to the process's directory */
};

struct micsim_process {
    LIST_ENTRY(micsim_process) next;
    struct micsim_card *card;
    int pid;
    int session;     /* the stream to the card's daemon */
    int control;     /* the stream to the sink; -1 if the process is not a sink */
    bool has_reader; /* a detached thread that runs session_read() */
    sem_t reader_exited;
    const char *stack_advice;

    /* Held from a request to the end of its reply, on either stream. Taken before `lock`. */
    pthread_mutex_t request_lock;
    struct micsim_packet reply; /* the last one on the control stream */

    /* Held while reading the session stream, so that its messages are handled in order. */
    pthread_mutex_t read_lock;
    struct micsim_packet incoming;
    _Atomic uint64_t writes_seen; /* the card's stream_writes when the stream was last empty */

    /*
     * Guards the following fields. Until `terminated` is set, only the thread that reads the
     * session stream may use `exit_info` and `crash`.
     */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_session_reply;
    struct micsim_message session_reply;
    atomic_bool terminated;
    struct micsim_exit_info exit_info;
    struct crash crash;
    char *crash_directory;           /* NULL until it is created under MICSIM_CRASH_DIR */
    int save_error;                  /* the first errno from saving the crash, or 0 */
    struct core_writer *core_writer; /* NULL unless a core file is being received */
    bool has_core;
    int core_error; /* the errno for which the core file is incomplete, or 0 */
    char *secrets;  /* an argz vector of the variables whose values a saved crash omits */
    size_t secret_bytes;
    atomic_bool awaits_debugger;
    atomic_bool debugged;
    atomic_bool timed_out;
    atomic_bool termination_requested; /* by the host */
    SLIST_HEAD(, uploaded_file) files;
    LIST_HEAD(, micsim_memory) memories;
    LIST_HEAD(, micsim_queue) queues;

    struct buffer_pool *pool; /* has its own lock */
};

/* Set the error message that `process` has terminated. Returns -ECONNRESET. */
int process_set_terminated_error(const struct micsim_process *process);

/*
 * Upload `file` to `directory`, which is relative to the directory of `process` and is empty or
 * ends in a slash. The caller holds `request_lock`. Returns 0 or a negative errno.
 */
int process_send_file(struct micsim_process *process, const char *directory,
                      const struct micsim_file *file);

/* Returns the file uploaded to `process` at `card_path`, or NULL. The caller holds `lock`. */
const struct uploaded_file *process_find_file(const struct micsim_process *process,
                                              const char *card_path);

/*
 * Returns the card path of the library `name`, which the caller frees, or NULL if it was not
 * uploaded to `process`.
 */
char *process_get_library_path(struct micsim_process *process, const char *name);

/* In a forked child: close the streams of the parent's processes, and mark them terminated. */
void process_reset_after_fork(void);

/*
 * Send `head` and the `bytes` of `body` as one message on `stream`, which is `process->session` or
 * `process->control`. Returns 0 or a negative errno.
 */
int message_send(struct micsim_process *process, int stream, const struct micsim_message *head,
                 const void *body, size_t bytes);

/*
 * Send the `bytes` of `data` on the session stream of `process`, split into messages of `type`.
 * Returns 0 or a negative errno.
 */
int session_send_all(struct micsim_process *process, uint32_t type, const char *data, size_t bytes);

/* The reader thread: handles the session stream until `process` has terminated. Returns NULL. */
void *session_read(void *process);

/* Forward all output that `process` has written so far. Takes `read_lock`. */
void session_drain(struct micsim_process *process);

/*
 * Send the daemon a message about `process` that has only a `type`. Returns 0 or a negative errno.
 */
int session_send_command(struct micsim_process *process, uint32_t type);

/*
 * Send a message of `type` SYNC, START or RELEASE, and wait for `process->session_reply`. The
 * caller holds `request_lock`. Returns 0 or a negative errno.
 */
int session_send_request(struct micsim_process *process, uint32_t type);

/*
 * Send `request` and the `bytes` of `body` to the sink, and receive `process->reply`. The caller
 * holds `request_lock`. Returns 0 or a negative errno.
 */
int control_call_locked(struct micsim_process *process, const struct micsim_message *request,
                        const void *body, size_t bytes);

/*
 * Take `request_lock`, and send `request` and the `bytes` of `body` to the sink `process`. Stores
 * the reply's first argument in `*value`, unless that is NULL. Returns 0 or a negative errno.
 */
int control_call(struct micsim_process *process, const struct micsim_message *request,
                 const void *body, size_t bytes, uint64_t *value);

/*
 * If `address` is in or beside a slot of `process` that is in use, write its distance from the
 * buffer to `out` and return true. Returns false otherwise, or if the pool is locked.
 */
bool buffer_describe(struct micsim_process *process, card_address address, FILE *out);

/* Returns an empty pool, or NULL if out of memory. */
struct buffer_pool *buffer_pool_create(void);

/* Free `pool`, which may be NULL, and its slots, without releasing their card memory. */
void buffer_pool_destroy(struct buffer_pool *pool);

/* Returns the card that has `memory`. */
struct micsim_card *memory_get_card(const struct micsim_memory *memory);

/* Returns whether the core mapped `memory`, and did not only pin it. */
bool memory_is_mapped(const struct micsim_memory *memory);

/* Returns whether the card has ever dropped or replaced a page of the mapped `memory`. */
bool memory_has_lost_pages(const struct micsim_memory *memory);

/* Free the host's record of each range of `process`, without any request to the card. */
void memory_free_all(struct micsim_process *process);

/* Undo micsim_tolerance_watch_buffer() for `memory`, if it is watched. Its marks remain. */
void tolerance_unwatch_memory(struct micsim_memory *memory);

/* Remove the marks of `memory`, which is being released. */
void watchpoint_clear_marks(const struct micsim_memory *memory);

/* Remove the marks of `page`, an address in the aperture of `card`, which is being unpinned. */
void watchpoint_clear_page(struct micsim_card *card, const uint8_t *page);

/* Returns whether `micsim gdb` has requested a process on `card`. */
bool debugger_is_requested(const struct micsim_card *card);

/*
 * If `micsim gdb` is still waiting, block until it has attached to `process`. Takes `request_lock`.
 */
void debugger_attach(struct micsim_process *process);

/* Returns the process in which `queue` was created. */
struct micsim_process *queue_get_process(const struct micsim_queue *queue);

/*
 * As micsim_queue_submit() of `function` to `queue`. Unless `key` is 0, the wait expects the
 * duration of the earlier calls with that key, and must have no timeout under a millisecond.
 */
void queue_submit_call(struct micsim_queue *queue, card_address function, uint64_t key);

/* Wake every thread that waits on a queue of `process`. The caller holds `lock`. */
void queue_wake_all(struct micsim_process *process);

#endif
