/* solve.h: from a region's counters to the count of every edge and instruction. */
#ifndef INLAY_GRAPH_SOLVE_H
#define INLAY_GRAPH_SOLVE_H

#include "graph/region_graph.h"

/* Departures less arrivals, just before an instruction, by no edge of the graph. */
typedef struct {
    uint32_t block;
    uint32_t instruction; /* its index in the region's `lengths` */
    int64_t departures;
    bool is_before_body; /* the counter in the block's body does not see these departures */
} Cut;

typedef struct {
    uint64_t (*edges)[EDGE_CASE]; /* for each block, by EdgeKind; zero for the edges that it lacks */
    uint64_t *cases;
    uint64_t *instructions;
} FlowCounts;

/* All zero. */
FlowCounts flow_counts_new(Arena *arena, const RegionGraph *graph);

typedef struct Solver Solver;

/* Serves any number of threads. NULL unless `counter_count` edges are counted and the others form a forest. */
Solver *solver_new(Arena *arena, const RegionGraph *graph, size_t counter_count);

/* Solves for one thread, in linear time, and adds its counts to `sum`. Gives how many instructions it executed.
 * A thread that was cut off with no cut to show it can leave negative counts: those are taken as zero. */
uint64_t solver_add_thread(Solver *solver, const uint64_t *counters, const Cut *cuts, size_t cut_count,
                           FlowCounts *sum);

/* The count of an instruction in the thread that was added last. */
uint64_t solver_latest_count(const Solver *solver, uint32_t instruction);

#endif
