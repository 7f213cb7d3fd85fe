/* profile.c: read a profile file and trust none of it.
 *
 * The program may still be running. So each header is copied before it is checked, and the chunks are read only as
 * far as the file's header reached at first sight. */
#include "abi/firmware.h"
#include "base/sorted.h"
#include "profile/byte_order.h"
#include "profile/file_reader.h"

#include <string.h>

bool profile_damaged(Error *err, const char *path, const char *cause)
{
    return fail(err, "%s: the profile is damaged: %s; run the program again to make a new one", path, cause);
}

static bool damaged(const FileReader *in, const char *cause)
{
    return profile_damaged(in->err, in->path, cause);
}

static bool cut_short(const FileReader *in)
{
    return fail(in->err, "%s: the profile is truncated, at %zu bytes; copy it again whole, or run the program again",
                in->path, in->bytes.size);
}

static bool map_file(FileReader *in)
{
    MappedFile file;
    if (!file_map(in->path, &file, in->err))
        return false;
    VEC_PUSH(&in->profile->arena, in->profile->files, file);
    in->bytes = in_little_endian(&in->profile->arena, file.bytes);
    return true;
}

static bool read_header(FileReader *in)
{
    ProfileHeader *header = &in->header;
    size_t size = in->bytes.size;
    if (!size)
        return fail(in->err, "%s: the file is empty, not a profile; run the instrumented program to make one",
                    in->path);
    if (size >= sizeof(uint64_t) && load_uint(in->bytes.data, sizeof(uint64_t)) == DUMP_MAGIC)
        return fail(in->err, "%s: is a dump from firmware; make a profile of it with 'inlay collect'", in->path);
    if (memcmp(in->bytes.data, PROFILE_MAGIC, size < sizeof header->magic ? size : sizeof header->magic) != 0)
        return fail(in->err, "%s: not an Inlay profile; name the file that the instrumented program wrote", in->path);
    if (size < PROFILE_PAGE)
        return cut_short(in);
    memcpy(header, in->bytes.data, sizeof *header);
    if (header->version > PROFILE_VERSION)
        return fail(in->err,
                    "%s: the profile has format version %u, and this Inlay reads version %d; use a newer Inlay",
                    in->path, header->version, PROFILE_VERSION);
    if (!header->version || header->end < PROFILE_PAGE || header->end % PROFILE_PAGE ||
        header->command_size > PROFILE_COMMAND_SIZE ||
        header->lost &
            ~(uint32_t)(PROFILE_LOST_THREAD | PROFILE_LOST_MODULE | PROFILE_LOST_EVENT | PROFILE_LOST_PROBES))
        return damaged(in, "its header is not valid");
    /* A chunk may have been added between measuring the file and reading its header. */
    if (header->end > size && !map_file(in))
        return false;
    return header->end <= in->bytes.size || cut_short(in);
}

static bool read_module(FileReader *in, uint32_t number, Slice encoded)
{
    Profile *profile = in->profile;
    if (!is_free_number(in, number))
        return damaged(in, "a module has a wrong number");
    VEC_EACH (index, profile->mapped_modules) {
        Slice known = profile->modules.items[*index].encoded;
        if (known.size == encoded.size && memcmp(known.data, encoded.data, known.size) == 0) {
            in->modules[number] = (uint32_t)*index + 1;
            return true;
        }
    }
    ProfileModule module = {.profile = in->path, .encoded = encoded};
    if (!map_decode(&profile->arena, encoded, profile->detail, &module.map))
        return damaged(in, "a module's map cannot be decoded");
    module.counter_count = module.map.site_count;
    VEC_EACH (pack, module.map.packs)
        module.counter_count += pack->counter_count;
    VEC_PUSH(&profile->arena, profile->mapped_modules, profile->modules.count);
    VEC_PUSH(&profile->arena, profile->modules, module);
    in->modules[number] = (uint32_t)profile->modules.count;
    return true;
}

static uint64_t counters_key(uint32_t thread, uint32_t module)
{
    return (uint64_t)thread * PROFILE_MAX_MODULES + module;
}

static bool read_counters(FileReader *in, const ChunkHeader *chunk, Slice payload)
{
    const ProfileModule *module = numbered_module(in, chunk->module);
    const Pool *pool = numbered_pool(in, chunk->module);
    if (!(module || pool) || chunk->thread >= (in->run.is_tree ? in->threads.count : PROFILE_MAX_THREADS))
        return damaged(in, "some counters belong to no module or thread");
    if (payload.size != (module ? module->counter_count : pool->capacity) * sizeof(uint64_t))
        return damaged(in, "some counters do not fit their module");
    if (is_wanted(in->profile, chunk->thread))
        VEC_PUSH(&in->scratch, in->counters,
                 (CounterChunk){counters_key(chunk->thread, chunk->module), *chunk, (const void *)payload.data, 0, 0});
    return true;
}

static bool read_chunk(FileReader *in, const ChunkHeader *chunk, Slice payload)
{
    bool is_tools = chunk->kind >= CHUNK_THREAD && chunk->kind <= CHUNK_TERMS;
    in->has_tool_chunks |= is_tools;
    if (is_tools || (chunk->kind == CHUNK_COUNTERS && !in->run.is_tree))
        VEC_PUSH(&in->profile->arena, in->run.tool_chunks, (ProfileChunk){*chunk, payload});
    if (is_tools)
        return true;
    if (chunk->kind == CHUNK_MODULE)
        return read_module(in, chunk->module, payload);
    if (chunk->kind == CHUNK_COUNTERS)
        return read_counters(in, chunk, payload);
    if (chunk->kind == CHUNK_RECORDS)
        return read_records(in, payload) || damaged(in, "a record is not valid");
    if (chunk->kind != CHUNK_EVENTS || payload.size % sizeof(ProfileEvent))
        return damaged(in, "a chunk is of no known kind");
    VEC_PUSH(&in->scratch, in->events, payload);
    return true;
}

static bool read_chunks(FileReader *in)
{
    ChunkHeader chunk;
    for (uint64_t at = PROFILE_PAGE; at < in->header.end; at += chunk.size) {
        memcpy(&chunk, in->bytes.data + at, sizeof chunk);
        if (!chunk.size || chunk.size % PROFILE_PAGE || chunk.size > in->header.end - at ||
            chunk.payload_size > chunk.size - sizeof chunk)
            return damaged(in, "a chunk has a wrong size");
        if (!read_chunk(in, &chunk, (Slice){in->bytes.data + at + sizeof chunk, chunk.payload_size}))
            return false;
    }
    return true;
}

/* A rewritten program keeps no log: its file is one process, and its threads are those that have counters. */
static void add_run(FileReader *in)
{
    Profile *profile = in->profile;
    size_t size = in->header.command_size;
    char *command = memcpy(ARENA_NEW(&profile->arena, char, size + 1), in->header.command, size);
    in->run.command = (Slice){(uint8_t *)command, size};
    in->run.path = in->path;
    in->run.pid = in->header.pid;
    if (!in->has_tool_chunks)
        in->run.tool_chunks.count = 0;
    in->run.rank = rank_number(in->header.rank);
    in->run.module_count =
        in->header.module_count < PROFILE_MAX_MODULES ? in->header.module_count : PROFILE_MAX_MODULES;
    in->run.modules = arena_copy(&profile->arena, in->modules, in->run.module_count * sizeof *in->modules);
    VEC_PUSH(&profile->arena, profile->runs, in->run);
    if (!in->run.is_tree)
        VEC_PUSH(&profile->arena, profile->processes,
                 (ProfileProcess){0, in->header.pid, in->header.parent_pid, 1, command, in->run.command, in->run.rank});
}

static uint32_t find_thread(FileReader *in, const ChunkHeader *header, const CounterChunk *previous)
{
    Profile *profile = in->profile;
    if (in->run.is_tree)
        return in->threads.items[header->thread];
    if (!previous || previous->header.thread != header->thread)
        VEC_PUSH(&profile->arena, profile->threads,
                 (ProfileThread){in->path, header->thread, (uint32_t)profile->processes.count - 1, header->tid, 0});
    return (uint32_t)profile->threads.count - 1;
}

static bool add_tallies(FileReader *in)
{
    Profile *profile = in->profile;
    VEC_SORT(in->counters);
    const CounterChunk *previous = NULL;
    VEC_EACH (chunk, in->counters) {
        const ChunkHeader *header = &chunk->header;
        if (previous && previous->key == chunk->key)
            return damaged(in, "a thread has two sets of counters for one module");
        chunk->thread = find_thread(in, header, previous);
        ProfileThread *thread = &profile->threads.items[chunk->thread];
        if (header->thread_reuse > thread->reuse)
            thread->reuse = header->thread_reuse;
        ProfileModule *module = numbered_module(in, header->module);
        if (module) {
            chunk->tally = module->tallies.count;
            VEC_PUSH(&profile->arena, module->tallies, (Tally){.thread = chunk->thread, .counters = chunk->counters});
        } else {
            pool_add_tallies(profile, numbered_pool(in, header->module), chunk);
        }
        previous = chunk;
    }
    return true;
}

static bool add_event(FileReader *in, ProfileEvent stored)
{
    Profile *profile = in->profile;
    uint64_t kind = stored.key >> EVENT_KIND_SHIFT;
    uint32_t number = (stored.key >> EVENT_MODULE_SHIFT) % PROFILE_MAX_MODULES;
    uint32_t thread = (stored.key >> EVENT_THREAD_SHIFT) % PROFILE_MAX_THREADS;
    if (kind < EVENT_CUT_BEFORE || kind > EVENT_MISS || (kind == EVENT_MISS && stored.value < 0))
        return damaged(in, "an event is not valid");
    if (!stored.value || !is_wanted(profile, thread))
        return true;
    const Pool *pool = numbered_pool(in, number);
    const PoolFragment *fragment = pool ? pool_fragment_at(pool, (uint32_t)stored.key) : NULL;
    ProfileModule *module = fragment ? &profile->modules.items[fragment->module] : numbered_module(in, number);
    if (!module) { /* it was lost, or came after the header was read */
        profile->lost |= pool ? PROFILE_LOST_EVENT : PROFILE_LOST_MODULE;
        return true;
    }
    uint64_t base = fragment ? fragment->base - fragment->first_event : module->map.base;
    ModuleEvent event = {base + (uint32_t)stored.key, stored.value, (EventKind)kind};
    if (kind == EVENT_MISS) {
        VEC_PUSH(&profile->arena, module->misses, event);
        return true;
    }
    /* A cut only corrects counters, so without them it says nothing. */
    uint64_t key = counters_key(thread, number);
    size_t at = VEC_COUNT_BELOW(in->counters, key);
    if (at < in->counters.count && in->counters.items[at].key == key) {
        const CounterChunk *chunk = &in->counters.items[at];
        Tally *tally = fragment ? fragment_tally(profile, fragment, chunk) : &module->tallies.items[chunk->tally];
        VEC_PUSH(&profile->arena, tally->cuts, event);
    }
    return true;
}

static bool add_events(FileReader *in)
{
    VEC_EACH (payload, in->events) {
        for (size_t at = 0; at < payload->size; at += sizeof(ProfileEvent)) {
            ProfileEvent event;
            memcpy(&event, payload->data + at, sizeof event);
            if (event.key && !add_event(in, event))
                return false;
        }
    }
    return true;
}

bool profile_add_file(Profile *profile, const char *path, Error *err)
{
    FileReader in = {.profile = profile, .path = path, .err = err, .run.processor = ""};
    in.first_process = profile->processes.count;
    bool sound = map_file(&in) && read_header(&in) && read_chunks(&in);
    if (sound) {
        add_run(&in);
        pool_find_origins(&in);
    }
    sound = sound && add_tallies(&in) && add_events(&in) &&
            (read_merged_records(&in) || damaged(&in, "some merged counts are not valid"));
    profile->lost |= in.header.lost;
    arena_free(&in.scratch);
    return sound;
}

void profile_free(Profile *profile)
{
    VEC_EACH (file, profile->files)
        file_unmap(file);
    arena_free(&profile->arena);
    *profile = (Profile){0};
}

Profile profile_part(Arena *arena, const Profile *whole, const uint32_t *parts, uint32_t part)
{
    Profile copy = *whole;
    copy.modules.items = arena_copy(arena, whole->modules.items, whole->modules.count * sizeof *whole->modules.items);
    for (size_t i = 0; i < whole->modules.count; i++) {
        ProfileModule *module = &copy.modules.items[i];
        memset(&module->tallies, 0, sizeof module->tallies);
        VEC_EACH (tally, whole->modules.items[i].tallies)
            if (parts[tally->thread] == part)
                VEC_PUSH(arena, module->tallies, *tally);
    }
    return copy;
}

uint64_t *profile_threads_by_process(Arena *arena, const Profile *profile)
{
    uint64_t *threads = ARENA_NEW(arena, uint64_t, profile->processes.count);
    VEC_EACH (thread, profile->threads)
        threads[thread->process] += (uint64_t)thread->reuse + 1;
    /* A process has at least one thread, even if no counters show it. */
    for (size_t i = 0; i < profile->processes.count && !profile->one_thread; i++)
        if (threads[i] < profile->processes.items[i].count)
            threads[i] = profile->processes.items[i].count;
    return threads;
}

const char *tool_of_run(const Profile *profile, const ProfileRun *run)
{
    for (size_t i = 0; i < run->module_count; i++)
        if (run->modules[i])
            return profile->modules.items[run->modules[i] - 1].map.tool;
    return NULL;
}

const char *profile_tool(const Profile *profile)
{
    return profile->modules.count ? profile->modules.items[0].map.tool : NULL;
}

/* Such a tool is known by its path, a '#', its fingerprint and its options. */
bool is_users_tool(const char *tool)
{
    return *tool == '/' && strchr(tool, '#');
}

static const char *without_path(const char *tool)
{
    return is_users_tool(tool) ? strchr(tool, '#') : tool;
}

bool is_same_tool(const char *a, const char *b)
{
    return strcmp(without_path(a), without_path(b)) == 0;
}
