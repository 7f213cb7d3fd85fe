/* loops.h: the natural loops of a directed graph.
 *
 * A node dominates another if every path to that one passes through it. A link back to a dominator closes a loop, and
 * the dominator is its head; links back to one head close one loop. A cycle that can be entered at several nodes has
 * no such head, so it is no loop: its nodes belong to the loop around it, and the loops within it are still found.
 *
 * Paths start at node 0. What that does not reach is searched from further roots: the nodes that nothing leads to,
 * and then any, each in order. Links from there into what was reached before are ignored, so that an exception
 * handler which rejoins a loop does not undo the loop. */
#ifndef INLAY_GRAPH_LOOPS_H
#define INLAY_GRAPH_LOOPS_H

#include "base/arena.h"

#define NO_LOOP UINT32_MAX

typedef struct {
    uint32_t from, to;
} Link;

typedef struct {
    VEC(Link) links;
    uint32_t node_count;
    uint32_t block_count; /* the nodes from this one on only join links, as a jump table does, and head no loop */
} Digraph;

typedef struct {
    uint32_t head;
    uint32_t parent; /* or NO_LOOP */
    uint32_t depth;  /* 1 for an outermost loop */
    uint32_t end;    /* the loops that it contains follow it, up to but not including this one */
} Loop;

typedef struct {
    Loop *loops;
    uint32_t count;
    uint32_t *innermost; /* for each node: its loop, or NO_LOOP */
} LoopForest;

LoopForest find_loops(Arena *arena, const Digraph *graph);

static inline bool loop_contains(const LoopForest *forest, uint32_t loop, uint32_t node)
{
    return forest->innermost[node] >= loop && forest->innermost[node] < forest->loops[loop].end;
}

#endif
