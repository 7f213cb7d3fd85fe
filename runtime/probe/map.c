/* map.c: InlayMap, a hash table with linear probing. */
#include "runtime/probe/probe.h"

enum { FIRST_CAPACITY = 16 };

typedef struct InlayMapEntry {
    uint64_t key, value;
    bool is_used;
} Entry;

static size_t home_of(const InlayMap *map, uint64_t key)
{
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - __builtin_ctzl(map->capacity)));
}

/* The key's entry, or the free one where it belongs. */
static Entry *entry_for(const InlayMap *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->entries[at].is_used && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static void grow(InlayMap *map)
{
    InlayMap old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = inlay_allocate(map->capacity * sizeof(Entry));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].is_used)
            *entry_for(map, old.entries[i].key) = old.entries[i];
    inlay_free(old.entries);
}

uint64_t *inlay_map_find(const InlayMap *map, uint64_t key)
{
    Entry *entry = map->capacity ? entry_for(map, key) : NULL;
    return entry && entry->is_used ? &entry->value : NULL;
}

uint64_t *inlay_map_at(InlayMap *map, uint64_t key)
{
    uint64_t *value = inlay_map_find(map, key);
    if (value)
        return value;
    if (2 * map->count++ >= map->capacity)
        grow(map);
    Entry *entry = entry_for(map, key);
    *entry = (Entry){key, 0, true};
    return &entry->value;
}

/* Later entries move back into the gap, unless that would put them before their homes. */
void inlay_map_remove(InlayMap *map, uint64_t key)
{
    if (!inlay_map_find(map, key))
        return;
    size_t mask = map->capacity - 1, gap = (size_t)(entry_for(map, key) - map->entries);
    for (size_t at = (gap + 1) & mask; map->entries[at].is_used; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) < ((at - gap) & mask))
            continue;
        map->entries[gap] = map->entries[at];
        gap = at;
    }
    map->entries[gap].is_used = false;
    map->count--;
}

bool inlay_map_next(const InlayMap *map, size_t *cursor, uint64_t *key, uint64_t *value)
{
    while (*cursor < map->capacity) {
        const Entry *entry = &map->entries[(*cursor)++];
        *key = entry->key;
        *value = entry->value;
        if (entry->is_used)
            return true;
    }
    return false;
}
