/* forest.h: walk trees of any depth, in linear time and without recursion. */
#ifndef INLAY_GRAPH_FOREST_H
#define INLAY_GRAPH_FOREST_H

#include "base/arena.h"

#define NO_PARENT UINT32_MAX

typedef struct {
    uint32_t *order; /* each node is followed by the rest of its subtree; siblings keep their order */
    uint32_t *sizes; /* for each node, how many are in its subtree */
} ForestWalk;

/* Each node's parent is an earlier node, or NO_PARENT. */
ForestWalk forest_walk(Arena *arena, const uint32_t *parents, size_t count);

#endif
