/* order.h: sort and search growing arrays, empty ones included. */
#ifndef INLAY_PROFILE_ORDER_H
#define INLAY_PROFILE_ORDER_H

#include <stdint.h>
#include <stdlib.h>

#define VEC_SORT(vec, compare) ((vec).count ? qsort((vec).items, (vec).count, sizeof *(vec).items, (compare)) : (void)0)

static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* For items whose first member is a uint64_t key, such as an address. */
static inline int compare_keys(const void *a, const void *b)
{
    return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline size_t count_keys_up_to(const void *items, size_t count, size_t item_size, uint64_t key)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys((const char *)items + middle * item_size, &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many items of an array sorted by compare_keys have a key of at most `key`. */
#define VEC_COUNT_UP_TO(vec, key) count_keys_up_to((vec).items, (vec).count, sizeof *(vec).items, (key))

#endif
