#include "graph/forest.h"

ForestWalk forest_walk(Arena *arena, const uint32_t *parents, size_t count)
{
    ForestWalk walk = {ARENA_NEW(arena, uint32_t, count), ARENA_NEW(arena, uint32_t, count)};
    for (size_t node = count; node--;) {
        walk.sizes[node]++;
        if (parents[node] != NO_PARENT)
            walk.sizes[parents[node]] += walk.sizes[node];
    }
    uint32_t *next_below = ARENA_NEW(arena, uint32_t, count), next_root = 0;
    for (uint32_t node = 0; node < count; node++) {
        uint32_t *next = parents[node] == NO_PARENT ? &next_root : &next_below[parents[node]];
        walk.order[*next] = node;
        next_below[node] = *next + 1;
        *next += walk.sizes[node];
    }
    return walk;
}
