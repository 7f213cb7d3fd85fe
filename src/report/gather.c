#include "report/gather.h"
#include "profile/source_results.h"
#include "tool/consume.h"

const Slice *stored_results(const ProfileRun *run)
{
    for (size_t i = run->tool_chunks.count; i--;)
        if (run->tool_chunks.items[i].header.kind == CHUNK_RESULTS)
            return &run->tool_chunks.items[i].payload;
    return NULL;
}

bool results_damaged(const ProfileRun *run, Error *err)
{
    return profile_damaged(err, run->path, "its tool's results cannot be decoded");
}

bool results_of_run(const Profile *profile, const ProfileRun *run, const char *tool_source, Results *results,
                    Error *err)
{
    const Slice *stored = stored_results(run);
    if (!stored && run_is_from_source(profile, run))
        return read_source_results(profile, run, results) || results_damaged(run, err);
    Slice encoded = stored ? *stored : (Slice){0};
    return (stored || consume_run(results->arena, profile, run, tool_source, &encoded, err)) &&
           (results_decode(encoded, results) || results_damaged(run, err));
}

static uint32_t *number_modules(Arena *arena, const ProfileRun *run)
{
    uint32_t *modules = ARENA_NEW(arena, uint32_t, run->module_count);
    for (size_t i = 0; i < run->module_count; i++)
        modules[i] = run->modules[i] ? run->modules[i] - 1 : GENERATED_MODULE;
    return modules;
}

typedef VEC(uint32_t) ThreadNumbers;

static uint32_t *thread_slot(Arena *arena, ThreadNumbers *numbers, uint32_t thread)
{
    while (numbers->count <= thread)
        VEC_PUSH(arena, *numbers, NO_THREAD);
    return &numbers->items[thread];
}

/* In a rewritten program's file, a thread that has no counters is known only from the tool's chunks. */
static ThreadNumbers number_threads(Arena *arena, Profile *profile, const ProfileRun *run, size_t first_thread)
{
    ThreadNumbers numbers = {0};
    for (size_t i = first_thread; i < profile->threads.count; i++)
        *thread_slot(arena, &numbers, profile->threads.items[i].number) = (uint32_t)i;
    VEC_EACH (chunk, run->tool_chunks) {
        const ChunkHeader *header = &chunk->header;
        if (run->is_tree || header->kind != CHUNK_THREAD || header->thread >= PROFILE_MAX_THREADS ||
            (profile->one_thread && header->thread != profile->only_thread))
            continue;
        uint32_t *slot = thread_slot(arena, &numbers, header->thread);
        if (*slot != NO_THREAD)
            continue;
        *slot = (uint32_t)profile->threads.count;
        VEC_PUSH(&profile->arena, profile->threads,
                 (ProfileThread){.profile = run->path,
                                 .number = header->thread,
                                 .process = (uint32_t)profile->processes.count - 1,
                                 .tid = header->tid,
                                 .reuse = header->thread_reuse});
    }
    return numbers;
}

bool gather_file(Profile *profile, const char *path, const char *tool_source, Results *sum, Error *err)
{
    size_t first_thread = profile->threads.count;
    if (!profile_add_file(profile, path, err))
        return false;
    const ProfileRun *run = &VEC_LAST(profile->runs);
    Arena scratch = {0};
    Results part = {.arena = &scratch};
    ThreadNumbers threads = number_threads(&scratch, profile, run, first_thread);
    Renumbering numbers = {number_modules(&scratch, run), threads.items, run->module_count, threads.count,
                           profile->one_thread};
    bool sound = results_of_run(profile, run, tool_source, &part, err) &&
                 (results_add(sum, &part, &numbers) ||
                  fail(err, "%s: its tool's results do not fit those of %s; report on the two apart", path,
                       profile->runs.items[0].path));
    arena_free(&scratch);
    return sound;
}
