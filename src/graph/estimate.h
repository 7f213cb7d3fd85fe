/* estimate.h: guess how often each part of a graph runs, from its loops and the odds of its branches. */
#ifndef INLAY_GRAPH_ESTIMATE_H
#define INLAY_GRAPH_ESTIMATE_H

#include "base/arena.h"

typedef struct {
    uint32_t from, to;
    float odds;      /* against the other arcs from the same node, leaving loops aside */
    float frequency; /* the result */
} Arc;

typedef struct {
    float frequency; /* on the way in, the flow that starts here */
    bool is_loop_head;
} NodeEstimate;

/* `arcs` are grouped by rising `from`. The search for loops starts from node 0. */
void estimate_frequencies(Arena *scratch, NodeEstimate *nodes, uint32_t node_count, Arc *arcs, size_t arc_count);

#endif
