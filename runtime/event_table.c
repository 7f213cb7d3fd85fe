/* event_table.c: count rare events in hash tables inside the profile.
 *
 * A signal handler can interrupt an update and make its own, so entries are claimed and added to atomically, and are
 * never removed. When no table has room near an event's place, a larger one is added. */
#include "runtime/runtime.h"

enum { PROBES = 8 };

EventTable event_table_at(uintptr_t chunk, size_t index)
{
    return (EventTable){(ProfileEvent *)(chunk + sizeof(ChunkHeader)),
                        (event_table_size(index) - sizeof(ChunkHeader)) / sizeof(ProfileEvent)};
}

bool add_to_table(const EventTable *table, uint64_t key, int value)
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
