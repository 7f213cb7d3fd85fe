/* kept_runs.h: the folder in which `inlay scale` keeps its runs. Each is a profile named POINT.TOOL.prof, as in
 * "n=100,m=5.count.prof", so the folder needs no index, and a user can add to it. */
#ifndef INLAY_MODEL_KEPT_RUNS_H
#define INLAY_MODEL_KEPT_RUNS_H

#include "model/growth.h"

/* A point is run once with each tool that is wanted. */
typedef enum { PASS_COUNT, PASS_CALLS, PASS_HEAP, PASS_STACK, PASS_COPIES, PASS_MPI, PASS_FORMULA, PASS_KINDS } Pass;

typedef unsigned PassSet;

const char *pass_tool(Pass pass);
/* PASS_KINDS if there is none. */
Pass pass_named(const char *tool, size_t length);

const char *kept_run_path(Arena *arena, const char *folder, const Grid *grid, size_t point, Pass pass);

/* Sets the growth's grid to the largest that the folder has counts for, and finds the passes that cover all of it. */
bool kept_runs_find(const char *folder, Growth *growth, PassSet *passes, Error *err);

#endif
