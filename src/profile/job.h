/* job.h: the profiles of a parallel job. Each rank writes NAME.rankN, and NAME stands for them all. */
#ifndef INLAY_PROFILE_JOB_H
#define INLAY_PROFILE_JOB_H

#include "abi/rank.h"
#include "profile/profile.h"

#include <sys/types.h>

/* By the environment that the process was started with. */
ProfileRank rank_of_process(pid_t pid);
/* Whether MPI libraries may need this assignment to find the other ranks. */
bool is_launchers_variable(const char *assignment);

/* The file that this rank writes when `name` is asked for. */
const char *job_path(Arena *arena, const char *name, ProfileRank rank);
/* Once this rank's profile is whole: deletes the finished ones that `name` stood for and that no rank will replace. */
void job_drop_earlier(const char *name, ProfileRank rank);

typedef struct {
    const char *path;
    uint64_t created;
    ProfileRank rank;
    bool is_running; /* a program is still writing it */
} ProfileFile;

typedef struct {
    VEC(ProfileFile) files;
    VEC(const char *) notes; /* sentences on what is left out or missing; not yet printable */
    uint32_t lost;           /* PROFILE_LOST_THREAD if a rank is missing */
} ProfileFiles;

/* The files that some names stand for: each name itself, or the ranks of the latest job that was given that name.
 * A name that leads nowhere is kept, for the reader to complain of. Fails if the names mix two runs of one job. */
bool job_find_files(Arena *arena, char *const *names, size_t count, ProfileFiles *found, Error *err);

#endif
