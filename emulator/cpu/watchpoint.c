/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A page with marks enters the TLB with QEMU's watchpoint flag, so that every kind of access to it
 * calls cpu_check_watchpoint(). The linker's --wrap redirects that function and
 * cpu_watchpoint_address_matches() to this file.
 */
#include "emulator/cpu/watchpoint.h"

#include "emulator/cpu/tlb.h"
#include "emulator/direct/direct.h"

#include "exec/cputlb.h"
#include "accel/tcg/cpu-ops.h"
#include "qemu/cutils.h"
#include "qemu/futex.h"
#include "qemu/xxhash.h"
#include "system/tcg.h"
#include "tcg/insn-start-words.h"

#define MAX_PROBES 16
#define SLOW_PATH_COST 8
/* One pass over an array stays below this, so its ends are checked even without credit. */
#define MAX_BUSY_COUNT 4
#define ANONYMOUS_MAP_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

struct watch_table watch_tables[MAX_WATCH_TABLES];
unsigned watch_table_count;
__thread unsigned watch_access_cost;

/* Whether each CPU's TLB may have an entry for a user page without the watchpoint flag. */
static bool has_unwatched_entries[CARD_MAX_CPUS];
/* The watchpoint flags for the entry that is being added to this CPU's TLB. */
static __thread int new_entry_flags;

static size_t get_file_size(void)
{
    return micsim_watchpoint_get_marks_offset(card.memory_bytes) + card.memory_bytes;
}

static struct watch_table *find_host_table(int host)
{
    for (struct watch_table *table = watch_tables; table < watch_tables + watch_table_count;
         table++) {
        if (table->host == host) {
            return table;
        }
    }
    return NULL;
}

static void acknowledge_request(struct micsim_watchpoint_header *shared)
{
    qatomic_inc(&shared->reply_count);
    qemu_futex_wake(&shared->reply_count, INT_MAX);
}

static void reject_request(int file, int error)
{
    struct micsim_watchpoint_header header = {.reply_count = 1, .error = error};

    (void)!pwrite(file, &header, offsetof(struct micsim_watchpoint_header, has_hits), 0);
}

static struct watch_table *add_table(int host, int file)
{
    struct watch_table *table = find_host_table(-1) ?: watch_tables + watch_table_count;
    int seals = fcntl(file, F_GET_SEALS);
    uint8_t *base;

    if (!tcg_enabled() || table == watch_tables + MAX_WATCH_TABLES) {
        reject_request(file, tcg_enabled() ? EBUSY : ENOTSUP);
        return NULL;
    }
    if (seals < 0 || !(seals & F_SEAL_SHRINK) ||
        lseek(file, 0, SEEK_END) != (off_t)get_file_size()) {
        reject_request(file, EINVAL);
        return NULL;
    }
    base = mmap(table->shared, get_file_size(), PROT_READ | PROT_WRITE,
                MAP_SHARED | (table->shared ? MAP_FIXED : 0), file, 0);
    if (base == MAP_FAILED) {
        reject_request(file, errno);
        return NULL;
    }
    *table =
        (struct watch_table){host, (void *)base, (void *)(base + MICSIM_WATCHPOINT_PAGES_OFFSET),
                             base + micsim_watchpoint_get_marks_offset(card.memory_bytes)};
    qatomic_store_release(&watch_table_count,
                          MAX(watch_table_count, (unsigned)(table - watch_tables) + 1));
    return table;
}

static void flush_tlb(CPUState *cpu, run_on_cpu_data)
{
    tlb_flush(cpu);
}

/* A CPU executes its queued flush before it starts another block, so there is no need to wait. */
void watchpoint_serve_request(int host, int file)
{
    struct watch_table *table = find_host_table(host) ?: file >= 0 ? add_table(host, file) : NULL;
    CPUState *cpu;

    if (!table) {
        return;
    }
    CPU_FOREACH (cpu) {
        if (qatomic_xchg(&has_unwatched_entries[cpu->cpu_index], false) || file >= 0) {
            async_run_on_cpu(cpu, flush_tlb, RUN_ON_CPU_NULL);
        }
    }
    direct_unmap_watched_pages();
    acknowledge_request(table->shared);
}

void watchpoint_detach_host(int host)
{
    struct watch_table *table = find_host_table(host);

    if (table) {
        (void)mmap(table->shared, get_file_size(), PROT_READ | PROT_WRITE,
                   ANONYMOUS_MAP_FLAGS | MAP_FIXED, -1, 0);
        table->host = -1;
    }
}

static bool has_credit(const struct micsim_watchpoint_header *shared)
{
    return !qatomic_read(&shared->has_budget) || qatomic_read(&shared->credit) > 0;
}

/* Stale, freed and absent bytes are rare in a correct program, so they are always checked. */
static bool are_marks_skippable(const uint8_t *marks)
{
    return !memchr(marks, MICSIM_MARK_STALE, MICSIM_PAGE_SIZE) &&
           !memchr(marks, MICSIM_MARK_FREED, MICSIM_PAGE_SIZE) &&
           !memchr(marks, MICSIM_MARK_ABSENT, MICSIM_PAGE_SIZE);
}

/* Returns whether `page`, which has the `marks` and is busy, may be accessed unwatched. */
static bool try_skip_marks(struct micsim_watchpoint_header *shared,
                           struct micsim_watchpoint_page *page, uint8_t *marks)
{
    if (has_credit(shared)) {
        qatomic_dec(&shared->credit);
        page->busy_count = 0;
        return false;
    }
    if (page->busy_count < MAX_BUSY_COUNT) {
        page->busy_count++;
        return false;
    }
    if (!are_marks_skippable(marks)) {
        return false;
    }
    qatomic_set_mb(&page->state, MICSIM_PAGE_SKIPPED);
    qatomic_set_mb(&shared->has_skipped_marks, 1);
    if (!are_marks_skippable(marks) || has_credit(shared)) {
        return false;
    }
    /* An unwatched write would not clear them. */
    for (uint8_t *mark = marks; mark < marks + MICSIM_PAGE_SIZE; mark++) {
        if (*mark == MICSIM_MARK_UNWRITTEN) {
            *mark = MICSIM_MARK_NONE;
        }
    }
    return true;
}

/*
 * The host writes marks and then reads the page's state, and this sets the state and then reads the
 * marks, so at least one side sees the other's write.
 */
bool watchpoint_try_skip_page(uint64_t physical, bool is_busy)
{
    const struct watch_table *table = watchpoint_find_table(physical);

    if (!table) {
        return true;
    }
    uint8_t *marks = table->marks + (physical & -TARGET_PAGE_SIZE);
    struct micsim_watchpoint_page *page = &table->pages[physical / MICSIM_PAGE_SIZE];
    enum micsim_page_state state = qatomic_read(&page->state);

    if (page->is_small && state == MICSIM_PAGE_WATCHED && !is_busy) {
        return false;
    }
    if (!buffer_is_zero(marks, MICSIM_PAGE_SIZE)) {
        return (is_busy || (state == MICSIM_PAGE_SKIPPED && page->busy_count == MAX_BUSY_COUNT &&
                            !has_credit(table->shared))) &&
               try_skip_marks(table->shared, page, marks);
    }
    qatomic_set_mb(&page->state, MICSIM_PAGE_UNMARKED);
    return buffer_is_zero(marks, MICSIM_PAGE_SIZE);
}

bool watchpoint_is_page_skipped(uint64_t physical)
{
    const struct watch_table *table = watchpoint_find_table(physical);
    enum micsim_page_state state =
        table ? qatomic_read(&table->pages[physical / MICSIM_PAGE_SIZE].state)
              : MICSIM_PAGE_UNMARKED;

    return state == MICSIM_PAGE_UNMARKED ||
           (state == MICSIM_PAGE_SKIPPED && !has_credit(table->shared));
}

/* Returns whether the TLB of `cpu` may have an unwatched entry for the page at `physical`. */
static bool try_skip_watching(CPUState *cpu, uint64_t physical, bool is_busy)
{
    if (!watchpoint_try_skip_page(physical, is_busy)) {
        return false;
    }
    qatomic_set_mb(&has_unwatched_entries[cpu->cpu_index], true);
    return watchpoint_is_page_skipped(physical);
}

__typeof__(cpu_watchpoint_address_matches) __real_cpu_watchpoint_address_matches,
    __wrap_cpu_watchpoint_address_matches;
__typeof__(cpu_check_watchpoint) __real_cpu_check_watchpoint, __wrap_cpu_check_watchpoint;

void watchpoint_prepare_tlb_entry(CPUState *cpu, vaddr address, hwaddr physical)
{
    bool is_watched =
        watch_table_count && (int64_t)address > 0 && !try_skip_watching(cpu, physical, false);

    new_entry_flags = is_watched ? BP_MEM_ACCESS : 0;
}

int __wrap_cpu_watchpoint_address_matches(CPUState *cpu, vaddr address, vaddr bytes)
{
    return new_entry_flags | __real_cpu_watchpoint_address_matches(cpu, address, bytes);
}

static void read_guest_memory(CPUState *cpu, vaddr address, void *to, size_t bytes)
{
    memset(to, 0, bytes);
    cpu_memory_rw_debug(cpu, address, to, bytes, false);
}

static void capture_context(CPUState *cpu, struct micsim_watchpoint_hit *hit, uintptr_t host_pc)
{
    const CPUX86State *env = cpu_env(cpu);
    uint64_t start[TARGET_INSN_START_WORDS];

    hit->pc = env->eip;
    if (cpu_unwind_state_data(cpu, host_pc, start)) {
        hit->pc = deposit64(env->eip, 0, TARGET_PAGE_BITS, start[0]);
    }
    read_guest_memory(cpu, hit->pc, hit->code, sizeof(hit->code));
    read_guest_memory(cpu, env->regs[R_ESP], hit->stack, sizeof(hit->stack));
}

/* Returns NULL if a hit with `key` is already recorded, or if no free record is found. */
static struct micsim_watchpoint_hit *claim_hit_record(struct micsim_watchpoint_header *shared,
                                                      uint64_t key)
{
    for (unsigned i = 0, first = qemu_xxhash2(key); i < MAX_PROBES; i++) {
        struct micsim_watchpoint_hit *hit = &shared->hits[(first + i) % MICSIM_WATCHPOINT_MAX_HITS];
        uint64_t current_key = qatomic_read(&hit->key) ?: qatomic_cmpxchg(&hit->key, 0, key);

        if (current_key == 0 || current_key == key) {
            return current_key ? NULL : hit;
        }
    }
    qatomic_set(&shared->has_overflowed, 1);
    return NULL;
}

static void check_access(CPUState *cpu, vaddr address, uint64_t physical, size_t bytes,
                         bool is_write, uintptr_t host_pc)
{
    const struct watch_table *table = watchpoint_find_table(physical);
    uint8_t *marks = table ? table->marks + physical : NULL;
    size_t first = 0, count = 0;
    struct micsim_watchpoint_hit *hit;
    uint8_t mark = 0;

    for (size_t i = table ? bytes : 0; i-- > 0;) {
        if (is_write && marks[i] <= MICSIM_MARK_STALE) {
            marks[i] = MICSIM_MARK_NONE;
        } else if (marks[i]) {
            count++;
            first = marks[i] >= mark ? i : first;
            mark = MAX(mark, marks[i]);
        }
    }
    if (!count) {
        return;
    }
    uint64_t owner = table->pages[physical / MICSIM_PAGE_SIZE].owner;

    hit = claim_hit_record(table->shared, host_pc << 24 | owner << 8 | mark << 2 | is_write << 1 |
                                              (count == bytes));
    if (hit) {
        hit->mark = mark;
        hit->is_write = is_write;
        hit->is_whole = count == bytes;
        hit->address =
            address + (mark == MICSIM_MARK_STALE && bytes <= sizeof(uint64_t) ? 0 : first);
        capture_context(cpu, hit, host_pc);
        qatomic_store_release(&hit->ready, 1);
        qatomic_store_release(&table->shared->has_hits, 1);
    }
}

static void stop_watching(CPUState *cpu, CPUTLBEntry *entry, CPUTLBEntryFull *full)
{
    qemu_spin_lock(&cpu->neg.tlb.c.lock);
    for (int type = MMU_DATA_LOAD; type <= MMU_DATA_STORE; type++) {
        if (full->slow_flags[type] == TLB_WATCHPOINT && entry->addr_idx[type] != (uint64_t)-1) {
            full->slow_flags[type] = 0;
            entry->addr_idx[type] &= ~TLB_FORCE_SLOW;
        }
    }
    qemu_spin_unlock(&cpu->neg.tlb.c.lock);
}

/* The access lies in one page, which is in the TLB. */
void __wrap_cpu_check_watchpoint(CPUState *cpu, vaddr address, vaddr bytes, MemTxAttrs attrs,
                                 int flags, uintptr_t host_pc)
{
    int mmu_index = cpu_mmu_index(cpu, false);
    size_t index = tlb_get_index(&cpu->neg.tlb.f[mmu_index], address);
    CPUTLBEntry *entry = &cpu->neg.tlb.f[mmu_index].table[index];
    CPUTLBEntryFull *full = &cpu->neg.tlb.d[mmu_index].fulltlb[index];
    uint64_t physical = full->phys_addr + address % TARGET_PAGE_SIZE;

    if (!QTAILQ_EMPTY(&cpu->watchpoints)) {
        __real_cpu_check_watchpoint(cpu, address, bytes, attrs, flags, host_pc);
    }
    if ((entry->addr_read ^ address) >= TARGET_PAGE_SIZE) {
        return;
    }
    if (flags & BP_MEM_READ) {
        check_access(cpu, address, physical, bytes, false, host_pc);
    }
    if (flags & BP_MEM_WRITE) {
        check_access(cpu, address, physical, bytes, true, host_pc);
    }
    bool is_busy = (watch_access_cost += SLOW_PATH_COST) >= WATCH_COST_PER_RECHECK;

    watch_access_cost = is_busy ? 0 : watch_access_cost;
    if (QTAILQ_EMPTY(&cpu->watchpoints) && try_skip_watching(cpu, physical, is_busy)) {
        stop_watching(cpu, entry, full);
    }
}
