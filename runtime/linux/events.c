/* events.c: count rare events in hash tables inside the profile.
 *
 * A signal handler can interrupt an update and make its own, so entries are claimed and added to atomically, and are
 * never removed. When no table has room near an event's place, a larger one is added. */
#include "runtime/linux/process.h"

enum { FIRST_TABLE_SIZE = 2 * PAGE, PROBES = 8 };

static uintptr_t table_chunk(const EventTable *table)
{
    return (uintptr_t)table->events - sizeof(ChunkHeader);
}

static size_t table_size(size_t index)
{
    return (size_t)FIRST_TABLE_SIZE << index;
}

void add_event_table(Profile *profile)
{
    size_t index = profile->table_count, size = table_size(index);
    uintptr_t address = index < MOST_EVENT_TABLES ? map_memory(0, size, PROT_NONE) : 0;
    if (address &&
        append_chunk(profile, (ChunkHeader){CHUNK_EVENTS, .payload_size = size - sizeof(ChunkHeader)}, NULL, address)) {
        profile->tables[index] = (EventTable){(ProfileEvent *)(address + sizeof(ChunkHeader)),
                                              (size - sizeof(ChunkHeader)) / sizeof(ProfileEvent)};
        __atomic_store_n(&profile->table_count, index + 1, __ATOMIC_RELEASE);
    } else if (address) {
        SYSTEM(SYS_munmap, address, size);
    }
}

void drop_event_tables(Profile *profile)
{
    while (profile->table_count) {
        size_t index = --profile->table_count;
        SYSTEM(SYS_munmap, table_chunk(&profile->tables[index]), table_size(index));
    }
}

static bool add_to_table(const EventTable *table, uint64_t key, int value)
{
    size_t first = (size_t)((key * UINT64_C(0x9e3779b97f4a7c15) >> 32) * (table->count - PROBES) >> 32);
    for (ProfileEvent *event = table->events + first; event < table->events + first + PROBES; event++) {
        uint64_t found = __atomic_load_n(&event->key, __ATOMIC_RELAXED);
        if (found == key || (!found && (__atomic_compare_exchange_n(&event->key, &found, key, false, __ATOMIC_RELAXED,
                                                                    __ATOMIC_RELAXED) ||
                                        found == key))) {
            __atomic_fetch_add(&event->value, value, __ATOMIC_RELAXED);
            return true;
        }
    }
    return false;
}

static void grow(Process *process, void *tables_tried)
{
    Profile *profile = &process->profile;
    if (profile->table_count == *(const size_t *)tables_tried)
        add_event_table(profile);
    if (profile->table_count == *(const size_t *)tables_tried)
        note_loss(profile, PROFILE_LOST_EVENT);
}

void record_event(const ModuleDescriptor *descriptor, EventKind kind, uintptr_t address, int value)
{
    Process *process = the_process();
    const Profile *profile = &process->profile;
    const Module *module = &process->modules[module_data(descriptor)->index];
    if (!process->is_live || !module->is_in_profile)
        return;
    uint32_t thread = descriptor->flags & MODULE_OWNS_WINDOW ? module->shared_thread : (uint32_t)CONTROL_WORD(number);
    uint64_t key =
        event_key(kind, module->number, thread, (uint32_t)(address - module_address(descriptor, descriptor->base)));
    for (size_t index = 0;; index++) {
        if (index == __atomic_load_n(&profile->table_count, __ATOMIC_ACQUIRE) &&
            !(profile->header->lost & PROFILE_LOST_EVENT))
            run_exclusively(grow, &index);
        if (index == profile->table_count || add_to_table(&profile->tables[index], key, value))
            return;
    }
}
