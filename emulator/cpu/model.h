/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface of the CPU emulation to the rest of the emulator. Call these functions from the
 * main thread.
 */
#ifndef MICSIM_EMULATOR_CPU_MODEL_H
#define MICSIM_EMULATOR_CPU_MODEL_H

#include "hw/boards.h"

/* Set the default CPU model of `machine`, which is the same under every accelerator. */
void cpu_model_set_default(MachineClass *machine);

/* Returns whether `cpu` has an interrupt or a request of QEMU's to handle. Needs no lock. */
bool cpu_model_is_interrupt_pending(CPUState *cpu);

/* Schedule a flush of all translated code, which also releases its memory to the host. */
void cpu_flush_translated_code(void);

/* Map the file of blocks that earlier cards translated. Call before the CPUs first run. */
void translation_cache_open_file(void);

/*
 * Replace that file with one that includes this card's new blocks, if there are enough of them to
 * justify the write. The CPUs may be running.
 */
void translation_cache_save_file(void);

/*
 * Map the prelinked blocks of the snapshot `snapshot_id`, which has just been restored. Call after
 * translation_cache_open_file(), and before the CPUs first run.
 */
void prelinked_code_open_file(uint64_t snapshot_id);

/*
 * Returns the snapshot's data at the address `physical`, up to the end of its page, or NULL if that
 * page is not permanent.
 */
typedef const void *snapshot_reader(uint64_t physical);

/*
 * Add this card's blocks to that file, if there are enough new ones whose code `read_snapshot`
 * finds. The CPUs may be running.
 */
void prelinked_code_save_file(snapshot_reader *read_snapshot);

#endif
