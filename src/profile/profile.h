/* profile.h: what one or more profile files hold, checked and grouped by module. */
#ifndef INLAY_PROFILE_PROFILE_H
#define INLAY_PROFILE_PROFILE_H

#include "abi/profile.h"
#include "base/file.h"
#include "profile/map.h"

typedef struct {
    const char *profile; /* the path of its file */
    uint32_t number;     /* within that file */
    uint32_t pid, tid;
    uint32_t reuse; /* how many later threads took over its counters */
} ProfileThread;

typedef struct {
    uint64_t address;
    int64_t value;
    EventKind kind;
} ModuleEvent;

/* What one thread counted in one module. */
typedef struct {
    uint32_t thread;          /* its index in the Profile */
    const uint64_t *counters; /* in the mapped file, where a running program may still change them */
    VEC(ModuleEvent) cuts;
} Tally;

/* Modules with the same map are one, whatever their numbers and files. */
typedef struct {
    ModuleMap map;
    const char *profile; /* the path of the first file that has it */
    Slice encoded;
    uint64_t counter_count;
    VEC(Tally) tallies;
    VEC(ModuleEvent) misses; /* in no order; an address can recur */
} ProfileModule;

/* Zero it, set the choices, add files, and free it at the end. */
typedef struct {
    bool with_lines; /* choice: decode the modules' line tables */
    bool one_thread; /* choice: keep only the threads numbered `only_thread` */
    uint32_t only_thread;

    Arena arena;
    VEC(MappedFile) files;
    VEC(ProfileModule) modules;
    VEC(ProfileThread) threads;
    uint32_t lost; /* PROFILE_LOST_* */
} Profile;

/* `path` must outlive the profile. After a failure the profile can only be freed. */
bool profile_add_file(Profile *profile, const char *path, Error *err);
void profile_free(Profile *profile);

/* Sets the message for a damaged profile, and gives false. */
bool profile_damaged(Error *err, const char *path, const char *cause);

#endif
