/* views.h: the standard views, and the lists that they and others are made from. */
#ifndef INLAY_REPORT_VIEWS_H
#define INLAY_REPORT_VIEWS_H

#include "report/report.h"

extern const View view_module, view_function, view_block, view_instruction;
extern const View view_edge, view_line, view_process, view_thread, view_unobserved;

/* A region that ran. */
typedef struct {
    const ModuleMap *map;
    const RegionCounts *counts;
} Function;

typedef VEC(Function) FunctionList;

/* By module and then by address. */
FunctionList functions_that_ran(Arena *arena, const Counts *counts);
/* Those of them that pass the filters. */
FunctionList functions_that_pass(Arena *arena, const Report *report);

/* All the modules that have one path: several builds, several translations, or all generated code. */
typedef struct {
    const ProfileModule *first;
    uint64_t executed;
    uint64_t executed_without_lines; /* in the modules that have no line table */
    const char *build_ids, *hashes;  /* the different ones, in hexadecimal, with spaces between */
} PathCounts;

typedef VEC(PathCounts) PathList;

PathList paths_that_ran(Arena *arena, const Counts *counts);

/* For each process of the profile. */
typedef struct {
    uint64_t executed, threads;
} ProcessCounts;

ProcessCounts *count_by_process(Arena *arena, const Counts *counts);

/* Says in a few lines what the unobserved view would list. */
void summarise_unobserved(Arena *arena, const Counts *counts, Notes *notes);

/* If the profile has modules and none is counted, a sentence that says so; or else NULL. */
const char *explain_nothing_counted(Arena *arena, const Counts *counts);

#endif
