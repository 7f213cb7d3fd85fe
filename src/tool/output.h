/* output.h: collect what a tool adds with the second half of inlay/results.h. A process collects once at a time. */
#ifndef INLAY_TOOL_OUTPUT_H
#define INLAY_TOOL_OUTPUT_H

#include "base/error.h"
#include "profile/results.h"

/* Call it before the tool's `start`. `results` must be empty, with its arena set, and stay in place until the end.
 * Modules and threads keep the numbers that the tool gives. The tool's own files are named `profile_path` with their
 * endings added; if that is NULL, what is written to them is dropped. Misuse is reported through inlay_fail. */
void tool_output_start(Results *results, const char *profile_path);
/* After the tool's `finish`: puts its files in place. False if one could not be written. */
bool tool_output_finish(Error *err);
/* Instead, after a failure or a crash, in a process that is about to end: leaves earlier files as they were. */
void tool_output_abandon(void);
/* In a child of fork, whose streams were flushed before: the tool's files go on as copies that are this process's. */
void tool_output_branch(void);

#endif
