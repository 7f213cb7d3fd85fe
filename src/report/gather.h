/* gather.h: read a profile file together with its tool's results. */
#ifndef INLAY_REPORT_GATHER_H
#define INLAY_REPORT_GATHER_H

#include "profile/profile.h"
#include "profile/results.h"

/* The payload of the file's CHUNK_RESULTS, or NULL. */
const Slice *stored_results(const ProfileRun *run);
/* Sets the message, and gives false. */
bool results_damaged(const ProfileRun *run, Error *err);

/* The results of one of the profile's files, under that file's numbers. `results` must be empty, with its arena set.
 * For a rewritten program this runs the tool, whose source is `tool_source` if that is not NULL. */
bool results_of_run(const Profile *profile, const ProfileRun *run, const char *tool_source, Results *results,
                    Error *err);

/* profile_add_file, and then adds the file's results to `sum` under the profile's numbers. */
bool gather_file(Profile *profile, const char *path, const char *tool_source, Results *sum, Error *err);

#endif
