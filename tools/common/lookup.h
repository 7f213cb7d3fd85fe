/* lookup.h: memory and a hash table for a tool's results. */
#ifndef INLAY_TOOLS_LOOKUP_H
#define INLAY_TOOLS_LOOKUP_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define IN_LINE __attribute__((always_inline)) static inline
#define RARELY(condition) __builtin_expect(!!(condition), false)

static inline uint64_t smaller(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

static inline uint64_t larger(uint64_t first, uint64_t second)
{
    return first > second ? first : second;
}

/* Ends the process if an allocation gave nothing, as Inlay's own do. */
static inline void *allocated(void *memory)
{
    if (!memory) {
        (void)fputs("inlay: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

static inline void *zeroed(size_t count, size_t item_size)
{
    return allocated(calloc(count ? count : 1, item_size));
}

/* The array, moved if need be so that it has an item at `index`. New items are not zeroed. */
static inline void *with_room(void *items, size_t *capacity, size_t index, size_t item_size)
{
    if (index < *capacity)
        return items;
    *capacity = 2 * index + 16;
    return allocated(realloc(items, *capacity * item_size));
}

typedef struct {
    uint64_t key, value; /* a value of 0 marks a free entry */
} LookupEntry;

/* From any key to a value that is not 0. Zeroed, it is empty. */
typedef struct {
    LookupEntry *entries;
    size_t count, capacity;
} Lookup;

static inline LookupEntry *lookup_entry(const Lookup *lookup, uint64_t key)
{
    size_t index = (size_t)(key * 0x9e3779b97f4a7c15 >> (64 - __builtin_ctzll(lookup->capacity)));
    while (lookup->entries[index].key != key && lookup->entries[index].value)
        index = (index + 1) & (lookup->capacity - 1);
    return &lookup->entries[index];
}

static inline void lookup_grow(Lookup *lookup)
{
    Lookup old = *lookup;
    lookup->capacity = old.capacity ? 2 * old.capacity : 256;
    lookup->entries = zeroed(lookup->capacity, sizeof *lookup->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *lookup_entry(lookup, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

/* The key's value. That of a new key is 0, and the caller must change it before the next look-up. */
static inline uint64_t *lookup_at(Lookup *lookup, uint64_t key)
{
    if (2 * lookup->count >= lookup->capacity)
        lookup_grow(lookup);
    LookupEntry *entry = lookup_entry(lookup, key);
    if (!entry->value) {
        entry->key = key;
        lookup->count++;
    }
    return &entry->value;
}

static inline void lookup_free(Lookup *lookup)
{
    free(lookup->entries);
    *lookup = (Lookup){0};
}

#endif
