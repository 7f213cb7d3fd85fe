#include "base/sorted.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t address;
    size_t index;
} Key;

static uint64_t address_of(const void *items, size_t item_size, size_t index)
{
    uint64_t address;
    memcpy(&address, (const char *)items + index * item_size, sizeof address);
    return address;
}

static int compare_keys(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

void sort_by_address(void *items, size_t count, size_t item_size)
{
    size_t in_order = 1;
    while (in_order < count && address_of(items, item_size, in_order - 1) <= address_of(items, item_size, in_order))
        in_order++;
    if (in_order >= count)
        return;
    Arena scratch = {0};
    Key *keys = ARENA_NEW(&scratch, Key, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = (Key){address_of(items, item_size, i), i};
    qsort(keys, count, sizeof *keys, compare_keys);
    const char *before = arena_copy(&scratch, items, count * item_size);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * item_size, before + keys[i].index * item_size, item_size);
    arena_free(&scratch);
}

size_t count_below(const void *items, size_t count, size_t item_size, uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address_of(items, item_size, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
