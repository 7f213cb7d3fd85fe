/* run.h: run a program, and all that it starts, under observation. */
#ifndef INLAY_RUN_RUN_H
#define INLAY_RUN_RUN_H

#include "profile/writer.h"
#include "translate/selection.h"

typedef struct {
    const Tool *tool;
    Selection selection;
    bool is_repeatable;
    char *const *command;
    const char *profile_path; /* which the tool's own files are named after; NULL if the profile is not kept */
} RunOptions;

typedef struct {
    int exec_error;            /* if not 0, the program could not be started */
    int wait_status;           /* else how it ended */
    uint64_t matched_patterns; /* a bit for each pattern of the selection that met something */
    bool has_tool_failed;
    Error tool_failure;
} RunResult;

/* Waits for the program, but not for what outlives it. Signals sent to this process are passed on, and are left
 * blocked. The writer is left for the caller to settle. */
bool run_program(const RunOptions *options, ProfileWriter *writer, RunResult *result, Error *err);

/* Ends this process in the same way as the program ended. */
_Noreturn void end_like(int wait_status);

#endif
