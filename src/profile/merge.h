/* merge.h: sum profiles into a new one, a file at a time. */
#ifndef INLAY_PROFILE_MERGE_H
#define INLAY_PROFILE_MERGE_H

#include "profile/results.h"
#include "profile/writer.h"

typedef struct Merger Merger;

/* The writer has been started, and is left for the caller to check and close. */
Merger *merger_new(Arena *arena, ProfileWriter *writer);
/* `profile` holds one file, and `results` has its numbers. Nothing of them is kept. Files of one rank should come
 * together, as a rank's counts are written out when another's begin. */
bool merger_add(Merger *merger, const Profile *profile, const Results *results, Error *err);
/* Writes what is left. Must be called, even after a failure. */
void merger_finish(Merger *merger);

#endif
