/* groups.h: sets of nodes that only ever join. Each node names another in its group, and one names itself. */
#ifndef INLAY_GRAPH_GROUPS_H
#define INLAY_GRAPH_GROUPS_H

#include "base/arena.h"

/* Each node starts alone. */
static inline uint32_t *groups_new(Arena *arena, uint32_t count)
{
    uint32_t *groups = ARENA_NEW(arena, uint32_t, count);
    for (uint32_t node = 0; node < count; node++)
        groups[node] = node;
    return groups;
}

/* The node that names itself. To join its group to another, make it name a node of that. */
static inline uint32_t group_of(uint32_t *groups, uint32_t node)
{
    while (groups[node] != node)
        node = groups[node] = groups[groups[node]];
    return node;
}

#endif
