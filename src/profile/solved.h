/* solved.h: counts that are stored as such, as in a merged profile, rather than as counters.
 *
 * Counters cannot be summed: a thread that was cut off leaves them out of balance, and the negative counts that follow
 * would be taken from other threads. */
#ifndef INLAY_PROFILE_SOLVED_H
#define INLAY_PROFILE_SOLVED_H

#include "graph/solve.h"
#include "profile/profile.h"

/* A region's counts in one row: for the blocks' edges, for the cases, and for the instructions. */
size_t solved_size(const RegionGraph *graph);
void solved_add_flow(uint64_t *row, const RegionGraph *graph, const FlowCounts *flow);

/* Appends a region's row to a module's. Regions must come by rising number. */
void solved_put(Buffer *out, uint64_t region, const uint64_t *row, size_t size);
/* Lists the regions in the frame of a module's rows. False if it is damaged. */
bool solved_open(Arena *arena, Slice frame, Tally *tally);

/* The tally's first region whose number is at least `first` and below `end`, or NULL. */
const SolvedRegion *solved_among(const Tally *tally, uint64_t first, uint64_t end);
/* Adds the counts to `sum`, and the instructions executed to `executed`. False if they do not fit the graph. */
bool solved_get(const SolvedRegion *solved, const RegionGraph *graph, FlowCounts *sum, uint64_t *executed);

#endif
