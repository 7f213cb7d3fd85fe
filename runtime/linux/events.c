/* events.c: keep the event tables in this process's profile. */
#include "runtime/linux/process.h"

static uintptr_t table_chunk(const EventTable *table)
{
    return (uintptr_t)table->events - sizeof(ChunkHeader);
}

void add_event_table(Profile *profile)
{
    size_t index = profile->table_count, size = event_table_size(index);
    uintptr_t address = index < MOST_EVENT_TABLES ? map_memory(0, whole_pages(size), PROT_NONE) : 0;
    if (address &&
        append_chunk(profile, (ChunkHeader){CHUNK_EVENTS, .payload_size = size - sizeof(ChunkHeader)}, NULL, address)) {
        profile->tables[index] = event_table_at(address, index);
        __atomic_store_n(&profile->table_count, index + 1, __ATOMIC_RELEASE);
    } else if (address) {
        SYSTEM(SYS_munmap, address, whole_pages(size));
    }
}

void drop_event_tables(Profile *profile)
{
    while (profile->table_count) {
        size_t index = --profile->table_count;
        SYSTEM(SYS_munmap, table_chunk(&profile->tables[index]), whole_pages(event_table_size(index)));
    }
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
    uint64_t key = event_key(kind, module->number, thread,
                             (uint32_t)(plain_address(address) - module_address(descriptor, descriptor->base)));
    for (size_t index = 0;; index++) {
        if (index == __atomic_load_n(&profile->table_count, __ATOMIC_ACQUIRE) &&
            !(profile->header->lost & PROFILE_LOST_EVENT))
            run_exclusively(grow, &index);
        if (index == profile->table_count || add_to_table(&profile->tables[index], key, value))
            return;
    }
}
