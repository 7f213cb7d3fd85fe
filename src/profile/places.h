/* places.h: from an address to the region, block and instruction there, and to their counts. */
#ifndef INLAY_PROFILE_PLACES_H
#define INLAY_PROFILE_PLACES_H

#include "profile/counts.h"

typedef struct {
    RegionCounts *region; /* NULL for nowhere */
    size_t region_id;     /* within its module */
    uint32_t block, instruction;
} Place;

/* These two decode what is not yet decoded, and give false or NULL if it is damaged. */
bool open_pack(Arena *arena, const ModuleMap *map, const MapPack *pack, PackCounts *counts);
RegionCounts *open_region(Arena *arena, const PackCounts *pack, size_t index);

/* Finds the instruction that starts at `address`, if there is one. False if a region on the way is damaged. */
bool find_instruction(Arena *arena, const ModuleCounts *module, uint64_t address, Place *place);

/* How often the block at `address` was entered from outside its region. */
uint64_t counts_entries(const RegionCounts *region, uint64_t address);

/* Where callers that skip the first block enter, or 0. */
uint64_t counts_second_entry(const RegionCounts *region);
/* How often the region was called, or jumped to as if it were. */
uint64_t counts_calls(const RegionCounts *region);

/* How much more often the instruction that ends at `address` ran than the block there was entered from outside. */
uint64_t counts_missing_returns(Arena *arena, const ModuleCounts *module, uint64_t address);

/* The region that starts at `address`, or else the nearest whose span holds it; or NULL. */
const MapRegion *counts_region_at(Arena *arena, const ModuleCounts *module, uint64_t address);
/* The region that has an instruction at `address`, or else the one that starts nearest below it; or NULL. The map's
 * regions must have been decoded. */
const MapRegion *counts_function_at(Arena *arena, const ModuleCounts *module, uint64_t address);

#endif
