/* profile.h: what one or more profile files hold, checked and grouped by module. */
#ifndef INLAY_PROFILE_PROFILE_H
#define INLAY_PROFILE_PROFILE_H

#include "abi/profile.h"
#include "base/file.h"
#include "base/keys.h"
#include "profile/records.h"

/* The path of every piece of generated code. */
extern const char generated_path[];

#define NO_RANK UINT32_MAX

/* Or NO_RANK. */
static inline uint32_t rank_number(ProfileRank rank)
{
    return rank.number_plus_one - 1;
}

typedef struct {
    ChunkHeader header;
    Slice payload; /* in the mapped file */
} ProfileChunk;

/* What one file says about its run. */
typedef struct {
    const char *path;
    VEC(ProfileChunk) tool_chunks; /* those from CHUNK_THREAD on; if a rewritten program left any, its counters too */
    uint32_t *modules;             /* for each module number below `module_count`: its index in the Profile plus 1 */
    size_t module_count;
    Slice command;         /* arguments, each ending in a zero but for the last, which may be cut short */
    const char *processor; /* or "" */
    uint32_t rank;         /* of the process that wrote it, or NO_RANK */
    uint32_t pid;          /* of the same */
    bool is_repeatable;
    bool is_tree; /* it is from `inlay run` or `inlay merge`, not from a rewritten program */
} ProfileRun;

typedef struct {
    uint32_t number; /* within its file */
    uint32_t pid, parent_pid;
    uint64_t count; /* how many processes it stands for */
    const char *program;
    Slice command; /* as in ProfileRun */
    uint32_t rank; /* in a parallel job, or NO_RANK. Several processes can have one rank, as children inherit it. */
} ProfileProcess;

typedef struct {
    const char *profile; /* the path of its file */
    uint32_t number;     /* within that file */
    uint32_t process;    /* its index in the Profile */
    uint32_t tid;
    uint32_t reuse; /* how many later threads took over its counters */
} ProfileThread;

typedef struct {
    const char *program;
    NativeReason reason;
    uint64_t times;
} ProfileNative;

typedef struct {
    uint64_t address;
    int64_t value;
    EventKind kind;
} ModuleEvent;

typedef struct {
    uint64_t region; /* its number in its module */
    Slice counts;    /* for solved.h */
} SolvedRegion;

/* What one thread counted in one module. In a merged profile it has `solved` regions, and no counters or cuts. */
typedef struct {
    uint32_t thread;          /* its index in the Profile */
    const uint64_t *counters; /* in the mapped file, where a running program may still change them */
    VEC(ModuleEvent) cuts;
    VEC(SolvedRegion) solved; /* by rising number */
} Tally;

/* Modules with the same map are one, whatever their numbers and files. Each fragment of generated code is a module
 * too, with the base 0, and with tallies only for the threads that ran it. */
typedef struct {
    ModuleMap map;
    const char *profile; /* the path of the first file that has it */
    Slice encoded;
    uint64_t counter_count;
    VEC(Tally) tallies;
    VEC(ModuleEvent) misses; /* in no order; an address can recur */
    FragmentOrigin origin;   /* of a fragment; it goes by indices in the Profile */
} ProfileModule;

/* Zero it, set the choices, add files, and free it at the end. */
typedef struct {
    MapDetail detail; /* choice: how much of the modules' maps to decode */
    bool one_thread;  /* choice: keep only the threads numbered `only_thread` */
    uint32_t only_thread;
    bool keeps_regions; /* choice: solving keeps each region's counts even with DETAIL_PACKS */

    Arena arena;
    VEC(MappedFile) files;
    VEC(ProfileRun) runs;
    VEC(ProfileModule) modules;
    VEC(size_t) mapped_modules; /* the indices of those that are not generated */
    VEC(ProfileProcess) processes;
    VEC(ProfileThread) threads;
    VEC(ProfileNative) natives; /* one for each program and reason */
    Keys native_keys;
    uint32_t lost; /* PROFILE_LOST_* */
} Profile;

/* `path` must outlive the profile. After a failure the profile can only be freed. */
bool profile_add_file(Profile *profile, const char *path, Error *err);
void profile_free(Profile *profile);

/* For solving: the same profile, but with the tallies of only the threads whose item in `parts` is `part`. It shares
 * all else with the whole, and is not to be freed. */
Profile profile_part(Arena *arena, const Profile *whole, const uint32_t *parts, uint32_t part);
/* For each process, how many threads it stands for. */
uint64_t *profile_threads_by_process(Arena *arena, const Profile *profile);
/* The tool, with its options, that the first module was instrumented with; NULL if there is no module. */
const char *profile_tool(const Profile *profile);
const char *tool_of_run(const Profile *profile, const ProfileRun *run);
/* Rather than a stock one. */
bool is_users_tool(const char *tool);
/* A user's tool is the same wherever its source lies. */
bool is_same_tool(const char *a, const char *b);

static inline bool counters_are_zero(const uint64_t *counters, size_t count)
{
    /* Comparing the array with itself, one item on, lets libc use vectors. */
    return !count || (!counters[0] && memcmp(counters, counters + 1, (count - 1) * sizeof *counters) == 0);
}

static inline bool is_generated(const ModuleMap *map)
{
    return map->path == generated_path;
}

/* Sets the message for a damaged profile, and gives false. */
bool profile_damaged(Error *err, const char *path, const char *cause);

#endif
