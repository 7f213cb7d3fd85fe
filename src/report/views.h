/* views.h: the standard views, and the lists that they and others are made from. */
#ifndef INLAY_REPORT_VIEWS_H
#define INLAY_REPORT_VIEWS_H

#include "report/report.h"

extern const View view_module, view_function, view_block, view_instruction;
extern const View view_edge, view_line, view_process, view_thread, view_unobserved;
extern const View view_rank, view_caller, view_stack, view_call, view_module_caller, view_path;

/* The view of one of the tool's tables. It must become the report's view before it is used. */
const View *view_of_table(Arena *arena, const ResultTable *table);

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

/* For each process of the profile. */
typedef struct {
    uint64_t executed, threads;
} ProcessCounts;

ProcessCounts *count_by_process(Arena *arena, const Profile *profile, const uint64_t *executed_by_thread);

/* Says in a few lines what the unobserved view would list. */
void summarise_unobserved(Arena *arena, const Counts *counts, Notes *notes);

/* If the profile has modules and none is counted, a sentence that says so; or else NULL. */
const char *explain_nothing_counted(Arena *arena, const Counts *counts);

#endif
