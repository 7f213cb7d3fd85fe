/* spanning.h: choose the edges that get a counter. */
#ifndef INLAY_GRAPH_SPANNING_H
#define INLAY_GRAPH_SPANNING_H

#include "graph/region_graph.h"

/* Leaves a spanning forest of the costliest edges uncounted, and marks the rest as counted.
 * No cost is negative. Of equal costs, the earlier edge is counted first. */
void choose_counted_edges(Arena *scratch, EdgeList edges, const float *costs, uint32_t node_count);

#endif
