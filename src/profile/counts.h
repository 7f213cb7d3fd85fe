/* counts.h: a profile's counts, solved thread by thread and summed. */
#ifndef INLAY_PROFILE_COUNTS_H
#define INLAY_PROFILE_COUNTS_H

#include "graph/solve.h"
#include "profile/profile.h"

typedef struct {
    const MapRegion *region;
    RegionGraph graph;
    FlowCounts flow;
    uint64_t executed; /* instructions */
} RegionCounts;

typedef struct RegionExtent RegionExtent;

typedef struct {
    const ProfileModule *module;
    RegionCounts **regions; /* for each region of the map; NULL if the profile shows no sign of its running */
    uint64_t executed;
    bool is_counted; /* the tool counts at least one of its regions */
    VEC(RegionExtent) extents;
} ModuleCounts;

typedef struct {
    const Profile *profile;
    VEC(ModuleCounts) modules;
    uint64_t *executed_by_thread; /* for each thread of the profile */
    uint32_t lost;                /* PROFILE_LOST_* */
} Counts;

/* Fails if a region that ran has a damaged graph. */
bool counts_solve(Arena *arena, const Profile *profile, Counts *counts, Error *err);

/* How often the block at `address` was entered from outside its region. */
uint64_t counts_entries(const RegionCounts *region, uint64_t address);

/* How much more often the instruction that ends at `address` ran than the block there was entered from outside. */
uint64_t counts_missing_returns(const ModuleCounts *module, uint64_t address);

/* The region that starts at `address`, or else the nearest whose span holds it; or NULL. */
const MapRegion *counts_region_at(const ModuleCounts *module, uint64_t address);

#endif
