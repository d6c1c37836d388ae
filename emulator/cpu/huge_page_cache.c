/* SPDX-License-Identifier: GPL-2.0-only */
#pragma GCC target("general-regs-only")

#include "emulator/cpu/huge_page_cache.h"

#include "exec/ramlist.h"

#include "emulator/cpu/fast_path.h"
#include "emulator/cpu/tlb.h"
#include "emulator/cpu/watchpoint.h"

#define SLOTS 256
/* One access in this many takes the slow path, so that a frequently used page enters the TLB. */
#define ACCESSES_PER_FILL 32

static struct huge_page_cache {
    unsigned access_count;
    bool in_use;
    struct huge_page {
        vaddr last_byte;
        uintptr_t addend;
        ram_addr_t to_ram_address;
        bool is_writable;
    } slots[SLOTS];
} caches[CARD_MAX_CPUS];

static struct huge_page *get_slot(CPUState *cpu, vaddr address)
{
    return &caches[cpu->cpu_index].slots[address / HUGE_PAGE_SIZE % SLOTS];
}

void huge_page_cache_insert(CPUState *cpu, int mmu_index, vaddr address)
{
    struct huge_page *slot = get_slot(cpu, address);
    vaddr last_byte = address | (HUGE_PAGE_SIZE - 1);
    size_t index = tlb_get_index(&cpu->neg.tlb.f[mmu_index], address);
    vaddr write_tag = cpu->neg.tlb.f[mmu_index].table[index].addr_write & ~TLB_NOTDIRTY;
    bool is_writable = write_tag == (address & -TARGET_PAGE_SIZE);
    uintptr_t addend;

    if (mmu_index == MMU_USER64_IDX &&
        (slot->last_byte != last_byte || is_writable > slot->is_writable) &&
        tlb_maps_huge_page(cpu, mmu_index, address, &addend)) {
        *slot = (struct huge_page){
            last_byte, addend, cpu->neg.tlb.d[mmu_index].fulltlb[index].xlat_section, is_writable};
        caches[cpu->cpu_index].in_use = true;
    }
}

void huge_page_cache_flush(CPUState *cpu)
{
    if (caches[cpu->cpu_index].in_use) {
        caches[cpu->cpu_index] = (struct huge_page_cache){0};
    }
}

/* A store to a page with translated code must go through QEMU, which invalidates that code. */
static bool contains_code(ram_addr_t address)
{
    const DirtyMemoryBlocks *map = qatomic_rcu_read(&ram_list.dirty_memory[DIRTY_MEMORY_CODE]);
    uint64_t page = address >> TARGET_PAGE_BITS;

    return !test_bit(page % DIRTY_MEMORY_BLOCK_SIZE, map->blocks[page / DIRTY_MEMORY_BLOCK_SIZE]);
}

static bool may_store(const struct huge_page *slot, vaddr address, int bytes)
{
    return slot->is_writable && bytes <= count_bytes_to_page_end(address) &&
           !contains_code(address + slot->to_ram_address);
}

struct fast_path_result fast_path_try_access(CPUX86State *env, vaddr address, union access access,
                                             uint64_t value)
{
    CPUState *cpu = env_cpu(env);
    const struct huge_page *slot = get_slot(cpu, address);
    int bytes = memop_size(get_memop(access.memop_index));

    if (watch_table_count) {
        return fast_path_try_watched_access(env, address, access, value);
    }
    if (slot->last_byte != ((address + bytes - 1) | (HUGE_PAGE_SIZE - 1)) ||
        get_mmuidx(access.memop_index) != MMU_USER64_IDX || !access_is_plain(access) ||
        (access_is_store(access) && !may_store(slot, address, bytes)) ||
        ++caches[cpu->cpu_index].access_count % ACCESSES_PER_FILL == 0) {
        return (struct fast_path_result){0};
    }
    return fast_path_execute_access(address, slot->addend, access, value);
}
