/* scale_runs.h: make the runs of `inlay scale`. */
#ifndef INLAY_CLI_SCALE_RUNS_H
#define INLAY_CLI_SCALE_RUNS_H

#include "model/kept_runs.h"

/* In its texts, {NAME} stands for a parameter's size. */
typedef struct {
    char *const *command;
    const char *setup, *launcher, *input; /* each can be NULL */
    const char *folder;
    double timeout; /* in seconds, or 0 */
    bool is_quiet, is_repeatable, ignores_status;
} RunPlan;

/* Fails if the launcher cannot be read, or a parameter would make no difference. */
bool plan_check(Arena *arena, const RunPlan *plan, const Grid *grid, Error *err);

/* Makes each pass at each point, from the smallest up, and stops at the first run that fails. */
bool plan_run(Arena *arena, const RunPlan *plan, const Grid *grid, PassSet passes, Error *err);

#endif
