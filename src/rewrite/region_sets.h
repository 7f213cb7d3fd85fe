/* region_sets.h: sets of regions, as a bool for each, and what control can reach from them. */
#ifndef INLAY_REWRITE_REGION_SETS_H
#define INLAY_REWRITE_REGION_SETS_H

#include "flow/flow.h"

/* These two pass NO_BLOCK over. */
uint32_t region_of_block(const Flow *flow, uint32_t block);
bool add_to_regions(bool *set, uint32_t region);
/* Adds the regions in which a block has one of the marks. Like add_to_regions, gives whether the set has grown. */
bool add_marked(const Flow *flow, bool *set, unsigned marks);
/* Adds all that the set's regions can lead to. */
void add_reachable(const Flow *flow, bool *set);

#endif
