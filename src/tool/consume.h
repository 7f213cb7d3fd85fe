/* consume.h: run a tool's results part on what a rewritten program left in its profile. */
#ifndef INLAY_TOOL_CONSUME_H
#define INLAY_TOOL_CONSUME_H

#include "profile/profile.h"

/* Gives what would be the payload of the run's CHUNK_RESULTS, with places in the file's own module numbers; or nothing,
 * if the run is from `inlay run` or its tool has no probes. `request` is what the user gave with -t, or NULL.
 *
 * The tool runs in a child process, so this can be called for any number of runs. It prints to the same streams. */
bool consume_run(Arena *arena, const Profile *profile, const ProfileRun *run, const char *request, Slice *results,
                 Error *err);

#endif
