/* sorted.h: sort and search arrays of structures whose first member is a uint64_t address. */
#ifndef INLAY_BASE_SORTED_H
#define INLAY_BASE_SORTED_H

#include "base/arena.h"

/* Items with equal addresses keep their order. */
void sort_by_address(void *items, size_t count, size_t item_size);
/* How many items have an address below `address`, which is the index of the first that has not. */
size_t count_below(const void *items, size_t count, size_t item_size, uint64_t address);

#define VEC_SORT(vec) sort_by_address((vec).items, (vec).count, sizeof *(vec).items)
#define VEC_COUNT_BELOW(vec, address) count_below((vec).items, (vec).count, sizeof *(vec).items, (address))

#endif
