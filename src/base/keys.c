/* keys.c: open addressing in a table that is at most half full. Slots keep the hash, so growth reads no key. */
#include "base/keys.h"

#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 16 };

static bool is_key(const Keys *keys, uint32_t number, const void *key, size_t size)
{
    size_t start = number ? keys->ends.items[number - 1] : 0;
    return keys->ends.items[number] - start == size && (!size || memcmp(keys->bytes.data + start, key, size) == 0);
}

/* The key's slot, or the empty one where it belongs. */
static KeySlot *find_slot(const Keys *keys, uint32_t hash, const void *key, size_t size)
{
    for (size_t at = hash;; at++) {
        KeySlot *slot = &keys->slots[at & (keys->slot_count - 1)];
        if (!slot->number_plus_one || (slot->hash == hash && is_key(keys, slot->number_plus_one - 1, key, size)))
            return slot;
    }
}

static void grow(Arena *arena, Keys *keys)
{
    size_t count = keys->slot_count ? 2 * keys->slot_count : FIRST_SLOT_COUNT;
    KeySlot *slots = ARENA_NEW(arena, KeySlot, count);
    for (size_t i = 0; i < keys->slot_count; i++) {
        if (!keys->slots[i].number_plus_one)
            continue;
        size_t at = keys->slots[i].hash;
        while (slots[at & (count - 1)].number_plus_one)
            at++;
        slots[at & (count - 1)] = keys->slots[i];
    }
    keys->slots = slots;
    keys->slot_count = count;
}

uint32_t key_number(Arena *arena, Keys *keys, const void *key, size_t size)
{
    if (2 * keys->count >= keys->slot_count)
        grow(arena, keys);
    uint32_t hash = (uint32_t)XXH3_64bits(key, size);
    KeySlot *slot = find_slot(keys, hash, key, size);
    if (!slot->number_plus_one) {
        keys->bytes.arena = arena;
        put_bytes(&keys->bytes, key, size);
        VEC_PUSH(arena, keys->ends, keys->bytes.size);
        *slot = (KeySlot){hash, (uint32_t)++keys->count};
    }
    return slot->number_plus_one - 1;
}

uint32_t key_find(const Keys *keys, const void *key, size_t size)
{
    return keys->count ? find_slot(keys, (uint32_t)XXH3_64bits(key, size), key, size)->number_plus_one - 1 : NO_KEY;
}
