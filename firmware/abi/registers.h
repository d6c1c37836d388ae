/* SPDX-License-Identifier: MIT */
/*
 * The card's view of the mailbox device: one page of registers, the commands that they start and
 * the events that they report. The host maps the first part of the page, read-only. All fields are
 * little-endian. docs/mailbox.md describes the whole interface.
 */
#ifndef MICSIM_ABI_REGISTERS_H
#define MICSIM_ABI_REGISTERS_H

#include <linux/types.h>

#define MICSIM_MAGIC 0x5343494dU /* "MICS" */
#define MICSIM_ABI_VERSION 2

/* The card's physical address space. An offset in the aperture is a physical address. */
#define MICSIM_PAGE_SIZE 4096U
#define MICSIM_HOLE_BASE 0xfe000000ULL /* from here to 4 GiB: devices, not memory */
#define MICSIM_MAILBOX_BASE 0xfed00000ULL
/* Memory that the host has registered. Under KVM it must fit a host with 39 address bits. */
#define MICSIM_WINDOW_BASE 0x2000000000ULL
#define MICSIM_WINDOW_SIZE 0x1000000000ULL

/* User space of card n is MICSIM_USER_SIZE bytes from MICSIM_USER_BASE + n * MICSIM_USER_SIZE. */
#define MICSIM_USER_BASE 0x400000000000ULL
#define MICSIM_USER_SIZE 0x10000000000ULL
#define MICSIM_MAX_CARDS 8
#define MICSIM_THREADS_PER_CORE 4

/* The mailbox interrupts with this vector, Linux's X86_PLATFORM_IPI_VECTOR. */
#define MICSIM_VECTOR 0xf7

enum micsim_state {
    MICSIM_STATE_RESETTING = 0,
    MICSIM_STATE_READY = 1,
    MICSIM_STATE_BOOTING = 2,
    MICSIM_STATE_ONLINE = 3,
    MICSIM_STATE_SHUTDOWN = 4,
    MICSIM_STATE_LOST = 5,
    MICSIM_STATE_BOOT_FAILED = 6,
};

/* A POST code is two ASCII characters, the first in the low byte. */
#define MICSIM_POST(first, second) ((first) | (second) << 8)

/* Every register is 64 bits wide. The card may read either half, or write the low one. */
struct micsim_registers {
    /* Written by the emulator. */
    __u64 magic;
    __u64 version;
    __u64 index;     /* n of micN */
    __u64 device_id; /* as on the PCI bus */
    __u64 cores;
    __u64 core_khz; /* also the rate of the time-stamp counter */
    __u64 memory_bytes;
    __u64 boot_signal; /* non-zero once the image below is in memory */
    __u64 kernel_entry;
    __u64 command_line;
    __u64 initrd_address;
    __u64 initrd_bytes;
    __u64 stream_writes; /* counts the card's writes to any stream */
    __u64 snapshot_busy; /* non-zero from MICSIM_OP_SNAPSHOT until the card may resume */
    __u64 reserved[2];
    /* Written by the card. */
    __u64 state;
    __u64 post_code;
    __u64 scratch[14];
    /* Only the card can access these registers, and each access has a side effect. */
    __u64 doorbell;   /* write a word's physical address to wake the host threads waiting on it */
    __u64 command;    /* write the physical address of a micsim_command to execute it */
    __u64 event;      /* read to dequeue the oldest event, or 0 */
    __u64 wall_clock; /* nanoseconds since 1970 */
    __u64 random;
};
_Static_assert(sizeof(struct micsim_registers) == 0x128, "micsim_registers size");

#define MICSIM_REGISTER(name) __builtin_offsetof(struct micsim_registers, name)

/* An event has its kind in the two low bits. */
#define MICSIM_EVENT_KIND 3ULL
#define MICSIM_EVENT_DOORBELL 1ULL /* the other bits are the physical address of the word */
#define MICSIM_EVENT_STREAM 2ULL   /* the other bits are the stream's id, which may be ready */
#define MICSIM_EVENT_ACCEPT 3ULL   /* the host has opened streams */

/*
 * A stream is a socket on the host. Commands on a stream never block: after a result of -EAGAIN,
 * the same CPU receives a MICSIM_EVENT_STREAM when a retry may succeed.
 *
 * "The bytes" below are the `length` bytes at `address` of the micsim_command.
 */
enum micsim_op {
    MICSIM_OP_LOG = 1,      /* append the bytes to the kernel log */
    MICSIM_OP_ACCEPT = 2,   /* fill a micsim_connect_request at `address`, or return -EAGAIN */
    MICSIM_OP_READ = 3,     /* as recv(2) */
    MICSIM_OP_WRITE = 4,    /* as send(2) */
    MICSIM_OP_POLL = 5,     /* poll(2) for the events in `length`; if none, an event follows */
    MICSIM_OP_SHUTDOWN = 6, /* as shutdown(2), with `length` for `how` */
    MICSIM_OP_CLOSE = 7,
    MICSIM_OP_LISTEN = 8,   /* route the next event of the doorbell at `address` to this CPU */
    MICSIM_OP_SNAPSHOT = 9, /* the bytes give the micsim_page_use of each page */
    MICSIM_OP_CALL = 10, /* the bytes are a micsim_stream_call and its data; the stream may be 0 */
    /* Before CLOSE. -EBUSY: the stream's pinned pages are in use, until an event of the stream. */
    MICSIM_OP_RELEASE = 11,
    MICSIM_OP_DISCARD = 12, /* the bytes are whole free pages, which may become zeros */
    /* The bytes are micsim_extents. From PIN until UNPIN, the host may write to their pages. */
    MICSIM_OP_PIN = 13,
    MICSIM_OP_UNPIN = 14,
    /* These two return -EOPNOTSUPP if the emulator will never need them. */
    MICSIM_OP_INVALIDATE = 15,    /* the bytes are a micsim_invalidation */
    MICSIM_OP_RELEASE_SPACE = 16, /* the bytes are the top-level page table of a dead process */
    /*
     * Block this CPU while the word at `address` equals `stream`, for at most `length` nanoseconds
     * or until an interrupt is pending. A host thread ends the wait with FUTEX_WAKE on the word.
     */
    MICSIM_OP_MONITOR = 17,
};

/* The page table entries of a process have changed for addresses from `start` up to `end`. */
struct micsim_invalidation {
    __u64 page_table; /* physical address of the top level */
    __u64 start;
    __u64 end;
};

struct micsim_command {
    __u32 op;
    __u32 stream;
    __u64 address; /* physical */
    __u64 length;  /* bytes, at most MICSIM_MAX_MESSAGE on a stream */
    __s64 result;  /* written by the emulator: a count, or a negative errno */
};
_Static_assert(sizeof(struct micsim_command) == 32, "micsim_command size");

enum micsim_stream_call_flags {
    MICSIM_CALL_SENDS = 1,    /* the emulator reads the data */
    MICSIM_CALL_RECEIVES = 2, /* the emulator writes data; the result is the byte count */
    MICSIM_CALL_OPENS = 4,    /* the result is the id of a new stream */
};

/* A request from a card program that the emulator itself executes, without blocking. */
struct micsim_stream_call {
    __u32 request;
    __u32 flags;
    __s64 args[6]; /* the emulator may overwrite these */
    __u64 data;    /* virtual address in the program */
    __u64 bytes;   /* at most MICSIM_MAX_MESSAGE */
};
_Static_assert(sizeof(struct micsim_stream_call) == 72, "micsim_stream_call size");

#define MICSIM_MAX_MESSAGE 65536U
#define MICSIM_MAX_CONNECT_STREAMS 4

/* A connect request: `count` streams that the host opened together for `service`. */
struct micsim_connect_request {
    __u32 service;
    __u32 count;
    __s32 streams[MICSIM_MAX_CONNECT_STREAMS];
};

enum micsim_page_use {
    MICSIM_PAGE_FREE = 0,
    MICSIM_PAGE_USED = 1,
    MICSIM_PAGE_PERMANENT = 2, /* never freed, so the host never accesses the page */
};

#endif
