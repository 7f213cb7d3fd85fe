/* file_reader.h: the state of reading one profile file, shared by the readers of its chunks, its log and its pools. */
#ifndef INLAY_PROFILE_FILE_READER_H
#define INLAY_PROFILE_FILE_READER_H

#include "profile/profile.h"

typedef struct {
    uint64_t key; /* orders by thread and then by module */
    ChunkHeader header;
    const uint64_t *counters;
    uint32_t thread; /* its index in the Profile */
    size_t tally;    /* its index in the module's tallies; not for a pool */
} CounterChunk;

typedef struct {
    uint64_t first_event;
    uint64_t base;
    uint32_t size;
    uint32_t first_counter, counter_count;
    uint32_t module; /* its index in the Profile */
} PoolFragment;

typedef struct {
    const char *tool;
    uint32_t capacity;
    VEC(PoolFragment) fragments; /* by rising `first_event` */
} Pool;

typedef struct {
    Profile *profile;
    const char *path;
    Error *err;
    Slice bytes;
    ProfileHeader header;
    ProfileRun run;
    bool has_tool_chunks;
    Arena scratch;
    /* For each number in this file, an index plus one, or 0: among the Profile's modules, and among `pools`. */
    uint32_t modules[PROFILE_MAX_MODULES];
    uint16_t pool_numbers[PROFILE_MAX_MODULES];
    VEC(Pool) pools;
    size_t first_process;  /* the Profile's index of this file's process 0 */
    VEC(uint32_t) threads; /* for each in the log, its index in the Profile if it is wanted */
    VEC(CounterChunk) counters;
    VEC(Slice) events;
    VEC(Reader) solved, misses; /* records that may lie in the file before their module's chunk */
} FileReader;

static inline bool is_wanted(const Profile *profile, uint32_t thread)
{
    return !profile->one_thread || thread == profile->only_thread;
}

static inline bool is_free_number(const FileReader *in, uint32_t number)
{
    return number < PROFILE_MAX_MODULES && !in->modules[number] && !in->pool_numbers[number];
}

static inline ProfileModule *numbered_module(const FileReader *in, uint32_t number)
{
    bool is_known = number < PROFILE_MAX_MODULES && in->modules[number];
    return is_known ? &in->profile->modules.items[in->modules[number] - 1] : NULL;
}

static inline Pool *numbered_pool(const FileReader *in, uint32_t number)
{
    bool is_known = number < PROFILE_MAX_MODULES && in->pool_numbers[number];
    return is_known ? &in->pools.items[in->pool_numbers[number] - 1] : NULL;
}

/* Reads one chunk of the log. False if it is damaged. */
bool read_records(FileReader *in, Slice payload);
/* Reads `solved` and `misses`, once all modules are known. False if one is damaged. */
bool read_merged_records(FileReader *in);

/* Makes the fragment a module of the profile. False if it does not fit its pool. The regions must outlive it. */
bool pool_add_fragment(FileReader *in, const Fragment *fragment);
/* Once all modules are known: turns the file's numbers in the fragments' origins into the Profile's indices. */
void pool_find_origins(const FileReader *in);
/* Gives the thread a tally in each fragment whose counters it changed. */
void pool_add_tallies(Profile *profile, const Pool *pool, const CounterChunk *chunk);
/* The fragment that an event with this offset belongs to, or NULL. */
const PoolFragment *pool_fragment_at(const Pool *pool, uint32_t offset);
/* The thread's tally, which is added if it has none. */
Tally *fragment_tally(Profile *profile, const PoolFragment *fragment, const CounterChunk *chunk);

#endif
