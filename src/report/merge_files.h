/* merge_files.h: replace a file with the sum of some profiles, their tool's results included. */
#ifndef INLAY_REPORT_MERGE_FILES_H
#define INLAY_REPORT_MERGE_FILES_H

#include "profile/job.h"

typedef struct {
    ProfileFiles inputs; /* at least one */
    const char *output;
    const char *tool_source; /* as for gather_file */
} MergeRequest;

/* After a failure, whatever had the output's name is untouched. */
bool merge_files(Arena *arena, const MergeRequest *request, Error *err);

#endif
