/* counts.h: a profile's counts, solved thread by thread and summed. */
#ifndef INLAY_PROFILE_COUNTS_H
#define INLAY_PROFILE_COUNTS_H

#include "base/parallel.h"
#include "graph/solve.h"
#include "profile/profile.h"

typedef struct {
    const MapRegion *region;
    RegionGraph graph;
    FlowCounts flow;
    uint64_t executed; /* instructions */
} RegionCounts;

/* All is NULL until something needs the pack, and then an array with an item for each of its regions. */
typedef struct {
    const MapRegion *regions;
    RegionCounts **counts; /* NULL where the profile shows no sign of the region's running */
    Span *spans;           /* only once an address has been looked for in the pack */
} PackCounts;

typedef struct {
    const ProfileModule *module;
    PackCounts *packs; /* for each pack of the map */
    uint64_t executed;
    bool is_counted; /* the tool counts at least one of its regions */
} ModuleCounts;

typedef struct {
    const Profile *profile;
    VEC(ModuleCounts) modules;
    uint64_t *executed_by_thread; /* for each thread of the profile */
    uint32_t lost;                /* PROFILE_LOST_* */
    Workers workers;
} Counts;

/* Fails if a region that ran has a damaged graph. Of a profile read with DETAIL_PACKS it keeps only the totals of
 * modules and threads, and what counts_missing_returns needs for the gaps, unless `keeps_regions`. The counts must be
 * freed whether or not this works. */
bool counts_solve(Arena *arena, const Profile *profile, Counts *counts, Error *err);
void counts_free(Counts *counts);

#endif
