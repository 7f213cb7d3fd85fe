/* branches.h: the ways out of conditional branches and jump tables, and how often each was taken. */
#ifndef INLAY_REPORT_SOURCE_BRANCHES_H
#define INLAY_REPORT_SOURCE_BRANCHES_H

#include "base/keys.h"
#include "report/source/line_counts.h"

typedef struct {
    uint64_t key;     /* from line_key; the line is 0 in code that has none */
    uint64_t address; /* of the branch, in the first module that has it */
    uint64_t to, count;
    const ModuleMap *map;
    const MapRegion *region;
    uint32_t to_line; /* 0 unless it is in the same file */
    bool is_first;    /* of its branch's ways */
    bool is_reached;  /* the branch ran, whichever way it went */
} Way;

typedef VEC(Way) Ways;

/* Set the arena, and zero the rest. */
typedef struct {
    Arena *arena;
    Ways ways;
    Keys patterns;
    VEC(size_t) first_ways; /* for each pattern */
    Ways pending;
    VEC(uint64_t) pattern;
} Branches;

/* `files` is as for add_line_parts. */
void add_branches_by_line(Branches *branches, const ModuleMap *map, const uint32_t *files, const RegionCounts *region);
/* For code without lines, all of which goes to one index. */
void add_branches_by_address(Branches *branches, const ModuleMap *map, uint32_t file, const RegionCounts *region);

#endif
