/* SPDX-License-Identifier: MIT */
/* The ioctl interface between the card kernel's mailbox driver and the card's user space. */
#ifndef MICSIM_ABI_DRIVER_H
#define MICSIM_ABI_DRIVER_H

#include <linux/ioctl.h>

#include "registers.h"

/*
 * The device polls readable while a connect request may be pending. mmap(2) on the device maps the
 * window onto host memory.
 */
#define MICSIM_DEVICE "/dev/micsim"

struct micsim_register_access {
    __u64 offset; /* MICSIM_REGISTER(name) */
    __u64 value;
};

struct micsim_doorbell_wait {
    __u64 address; /* of a 32-bit word in pinned memory */
    __u32 value;   /* sleep only while the word equals this value */
    __u32 reserved;
};

/*
 * Requests on the device. ACCEPT, WRITE_REGISTER and SNAPSHOT require root. ACCEPT replaces the ids
 * in `streams` with descriptors.
 */
#define MICSIM_IOC_ACCEPT _IOR('m', 1, struct micsim_connect_request)
#define MICSIM_IOC_READ_REGISTER _IOWR('m', 2, struct micsim_register_access)
#define MICSIM_IOC_WRITE_REGISTER _IOW('m', 3, struct micsim_register_access)
#define MICSIM_IOC_DOORBELL_WAIT _IOW('m', 4, struct micsim_doorbell_wait)
#define MICSIM_IOC_DOORBELL_RING _IO('m', 5) /* the argument is the word's address */
/* Returns in this card and in each card that is restored from the snapshot. */
#define MICSIM_IOC_SNAPSHOT _IO('m', 6)
/* Returns a new descriptor of the open stream whose id is the argument. */
#define MICSIM_IOC_REOPEN _IO('m', 7)
/*
 * Requires root. The argument is a thread id. Returns the x86 error code of the last page fault
 * that raised a signal in that thread.
 */
#define MICSIM_IOC_FAULT_CODE _IO('m', 8)
/* On the device or a stream. A stream that the call opens is returned as a descriptor. */
#define MICSIM_IOC_CALL _IOWR('m', 9, struct micsim_stream_call)
/* Requires root. Releases the host memory that backs the card's free pages. */
#define MICSIM_IOC_TRIM _IO('m', 10)
/* As DOORBELL_WAIT, but through MICSIM_OP_MONITOR. It may return before the word changes. */
#define MICSIM_IOC_DOORBELL_MONITOR _IOW('m', 11, struct micsim_doorbell_wait)

/* A physically contiguous range of card memory. `physical` is also its offset in the aperture. */
struct micsim_extent {
    __u64 physical;
    __u64 bytes;
};

/* The `physical` of a hole: a range that MICSIM_PIN_SPARSE could not pin. */
#define MICSIM_NO_PAGE (~0ULL)

enum micsim_pin_flags {
    MICSIM_PIN_MONITOR = 1, /* provide a `detach_flag` */
    MICSIM_PIN_SPARSE = 2,  /* allow holes, and private mappings that are not writable */
};

struct micsim_pin {
    __u64 address; /* page-aligned and writable */
    __u64 bytes;   /* whole pages */
    __u64 extents; /* address of an array with one micsim_extent for each page */
    __u32 count;   /* out: extents written */
    __u32 handle;  /* out: for MICSIM_IOC_UNPIN */
    __u64 flags;   /* micsim_pin_flags */
    /*
     * Out: the physical address of a byte that is zero until part of the range stops mapping its
     * pinned page, as after munmap(2), madvise(2) or mremap(2).
     */
    __u64 detach_flag;
};

/*
 * Requests on a stream. OPEN_TAGGED returns a new descriptor of the stream that prefixes each
 * message with a 32-bit tag, the argument. Pinned pages keep their physical addresses until they
 * are unpinned or the stream's last descriptor closes, even if their process terminates.
 */
#define MICSIM_IOC_OPEN_TAGGED _IO('m', 16)
#define MICSIM_IOC_SHUTDOWN _IO('m', 17) /* the argument is `how` of shutdown(2) */
#define MICSIM_IOC_PIN _IOWR('m', 18, struct micsim_pin)
#define MICSIM_IOC_UNPIN _IO('m', 19)     /* the argument is the handle */
#define MICSIM_IOC_STREAM_ID _IO('m', 20) /* returns the id, for REOPEN in another process */

/*
 * An option of PTRACE_SEIZE. The tracee does not stop when a thread starts or exits alone, nor for
 * a signal outside MICSIM_CRASH_SIGNALS.
 */
#define MICSIM_PTRACE_O_CRASHES_ONLY (1 << 24)
/* A mask with bit N for signal N: ILL, TRAP, ABRT, BUS, FPE, SEGV and SYS. */
#define MICSIM_CRASH_SIGNALS 0x800009f0U

/*
 * Options of prctl(2) for a thread that runs the user context of other threads.
 *
 * SET_UPCALL takes the addresses of a handler and of a flag byte. While the flag is set, the
 * calling thread makes an upcall in place of a system call or a fault, and before it runs a signal
 * handler. An upcall clears the flag and enters the handler with a signal frame, from which
 * rt_sigreturn(2) repeats the instruction. It ignores the signal mask, and a tracer does not see
 * it. The option fails with EBUSY under a debugger.
 *
 * REQUEST_UPCALL takes the id of a thread in the caller's process, and interrupts it with an upcall
 * if its flag is set.
 */
#define MICSIM_PR_SET_UPCALL 0x6d690001
#define MICSIM_PR_REQUEST_UPCALL 0x6d690002

#endif
