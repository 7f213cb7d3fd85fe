/* records.c: where original addresses lead.
 *
 * A thread looks first in its own cache. A module's entries are in its index; all else that has been looked up has a
 * record.
 * Threads read these without the lock, so a record is complete before it is linked in, and is never freed. */
#include "runtime/hosted/hosted.h"

typedef struct {
    uintptr_t original, copy;
} CacheEntry;

enum { CACHE_STEP = CACHE_INDEX & -CACHE_INDEX };

enum { FIRST_CHAINS = 1 << 12, CHAIN_GROWTH = 8 };

static Record **chain_in(Chains *chains, uintptr_t address)
{
    return &chains->heads[(address * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (chains->count - 1)];
}

static Record **chain_of(uintptr_t address)
{
    return chain_in(__atomic_load_n(&the_process()->chains, __ATOMIC_ACQUIRE), address);
}

const Record *find_record(uintptr_t address)
{
    const Record *record = the_process()->chains ? __atomic_load_n(chain_of(address), __ATOMIC_ACQUIRE) : NULL;
    while (record && (record->original != address || record->unit->is_dormant))
        record = record->next_in_chain;
    return record;
}

/* A thread that is reading may be led into another chain and find nothing. It then looks again under the lock. */
static void grow_chains(Process *process)
{
    const Chains *old = process->chains;
    size_t count = old ? CHAIN_GROWTH * old->count : FIRST_CHAINS;
    Chains *chains = allocate_for_translation(sizeof *chains + count * sizeof *chains->heads);
    chains->count = count;
    for (size_t i = 0; old && i < old->count; i++) {
        for (Record *record = old->heads[i], *next; record; record = next) {
            Record **chain = chain_in(chains, record->original);
            next = record->next_in_chain;
            record->next_in_chain = *chain;
            *chain = record;
        }
    }
    __atomic_store_n(&process->chains, chains, __ATOMIC_RELEASE);
}

const Record *add_record(Unit *unit, const Spot *spot)
{
    Process *process = the_process();
    if (!process->chains || process->record_count++ > process->chains->count)
        grow_chains(process);
    Record *record = allocate_for_translation(sizeof *record), **chain = chain_of(spot->original);
    *record = (Record){spot->original, spot->copy, *chain, unit->records, unit, spot->state & WAY_SIDE};
    unit->records = record;
    __atomic_store_n(chain, record, __ATOMIC_RELEASE);
    return record;
}

static CacheEntry *entry_for(uintptr_t window, uintptr_t original)
{
    return (CacheEntry *)(window + WINDOW_CACHE) + (original & CACHE_INDEX) / CACHE_STEP;
}

/* With a bit of the index changed, an address matches none that leads to the same entry. */
static void evict(uintptr_t window, uintptr_t original)
{
    uintptr_t *key = &entry_for(window, original)->original, expected = original;
    if (__atomic_load_n(key, __ATOMIC_SEQ_CST) == expected)
        __atomic_compare_exchange_n(key, &expected, original ^ CACHE_STEP, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

/* Only a thread itself fills its cache. Another may have just found the entry empty as it put the unit to sleep. */
void cache_entry(const Control *control, const Unit *unit, uintptr_t original, uintptr_t copy)
{
    uintptr_t window = (uintptr_t)control - SAVED_REGISTERS;
    CacheEntry *entry = entry_for(window, original);
    entry->copy = copy;
    __atomic_store_n(&entry->original, original, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&unit->is_dormant, __ATOMIC_SEQ_CST))
        evict(window, original);
}

uintptr_t module_entry(const Unit *unit, uintptr_t address)
{
    const ModuleDescriptor *module = &unit->descriptor;
    if (!is_in_code(module, address) || unit->is_dormant)
        return 0;
    uintptr_t offset = address - module_address(module, module->code);
    EntryIndex index = MODULE_PART(const EntryIndex, module, entry_index)[offset / ENTRY_STRIDE];
    uint32_t bit = 1U << offset % ENTRY_STRIDE, number = index.first + count_bits(index.bits & (bit - 1));
    return index.bits & bit
               ? module_address(module, module->copy) + MODULE_PART(const uint32_t, module, entries)[number]
               : 0;
}

static void evict_unit(uintptr_t window, const Unit *unit)
{
    const ModuleDescriptor *module = &unit->descriptor;
    for (const Record *record = unit->records; record; record = record->next_in_unit)
        evict(window, record->original);
    for (uintptr_t i = 0; unit->is_module && i < module->code_size + CACHE_STEP && i <= CACHE_INDEX; i += CACHE_STEP) {
        uintptr_t cached = entry_for(window, module_address(module, module->code) + i)->original;
        if (is_in_code(module, cached))
            evict(window, cached);
    }
}

void set_dormant(Unit *unit, bool is_dormant)
{
    __atomic_store_n(&unit->is_dormant, is_dormant, __ATOMIC_SEQ_CST);
    for (const Thread *thread = the_process()->threads; is_dormant && thread; thread = thread->next) {
        evict_unit(thread->window, unit);
        if (thread->idle_window != thread->window)
            evict_unit(thread->idle_window, unit);
    }
}

void forget_records(Unit *unit)
{
    set_dormant(unit, true);
    for (const Record *record = unit->records; record; record = record->next_in_unit) {
        Record **link = chain_of(record->original);
        while (*link != record)
            link = &(*link)->next_in_chain;
        __atomic_store_n(link, record->next_in_chain, __ATOMIC_RELEASE);
    }
    unit->records = NULL;
}
