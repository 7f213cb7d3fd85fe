/* paths.h: counts by path, with the identity of the files that were there. */
#ifndef INLAY_REPORT_PATHS_H
#define INLAY_REPORT_PATHS_H

#include "profile/counts.h"

/* All the modules that have one path: several builds, several translations, or all generated code. */
typedef struct {
    const ProfileModule *first;
    uint64_t executed;
    uint64_t executed_without_lines; /* in the modules that have no line table */
    const char *build_ids, *hashes;  /* the different ones, in hexadecimal, with spaces between */
} PathCounts;

typedef VEC(PathCounts) PathList;

/* Leaves out the modules in which flow was counted and nothing ran. */
PathList list_paths(Arena *arena, const Counts *counts);

#endif
