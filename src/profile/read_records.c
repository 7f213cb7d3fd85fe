/* read_records.c: the log of `inlay run`, as far as it has been published.
 *
 * Strings and graphs are left in the mapped file: once a record is published, only the count at its start changes. */
#include "profile/file_reader.h"
#include "profile/map_streams.h"
#include "profile/solved.h"

static uint32_t get_u32(Reader *record)
{
    return get_below(record, (uint64_t)UINT32_MAX + 1);
}

static bool read_all_runs(FileReader *in, Reader *record)
{
    in->run.processor = get_string(record);
    in->run.is_repeatable = get_below(record, 2);
    return true;
}

static bool read_run(FileReader *in, Reader *record)
{
    bool is_first = !in->run.is_tree && !in->counters.count;
    in->run.is_tree = true;
    return is_first && read_all_runs(in, record);
}

static bool read_process(FileReader *in, Reader *record)
{
    Profile *profile = in->profile;
    ProfileProcess process = {.number = (uint32_t)(profile->processes.count - in->first_process)};
    process.count = get_uint(record, sizeof process.count);
    process.pid = get_u32(record);
    process.parent_pid = get_u32(record);
    process.program = get_string(record);
    process.command = get_sized(record);
    process.rank = reader_left(record) ? get_below(record, NO_RANK) : rank_number(in->header.rank);
    VEC_PUSH(&profile->arena, profile->processes, process);
    return process.count && process.count <= INT64_MAX;
}

static bool read_thread(FileReader *in, Reader *record)
{
    Profile *profile = in->profile;
    ProfileThread thread = {.profile = in->path, .number = (uint32_t)in->threads.count};
    thread.process = (uint32_t)in->first_process + get_below(record, profile->processes.count - in->first_process);
    thread.tid = get_u32(record);
    thread.reuse = reader_left(record) ? get_u32(record) : 0;
    VEC_PUSH(&in->scratch, in->threads, (uint32_t)profile->threads.count);
    if (is_wanted(profile, thread.number))
        VEC_PUSH(&profile->arena, profile->threads, thread);
    return thread.number < PROFILE_MAX_THREADS;
}

static bool read_pool(FileReader *in, Reader *record)
{
    uint32_t number = get_u32(record);
    Pool pool = {.capacity = get_u32(record)};
    pool.tool = get_string(record);
    if (!is_free_number(in, number))
        return false;
    VEC_PUSH(&in->scratch, in->pools, pool);
    in->pool_numbers[number] = (uint16_t)in->pools.count;
    return true;
}

static bool read_fragment(FileReader *in, Reader *record)
{
    Fragment fragment = {.pool = get_u32(record)};
    fragment.first_counter = get_u32(record);
    fragment.first_event = get_u32(record);
    fragment.size = get_u32(record);
    fragment.base = get_uleb(record);
    fragment.region_count = get_below(record, reader_left(record));
    MapRegion *regions = ARENA_NEW(&in->profile->arena, MapRegion, fragment.region_count);
    for (MapRegion *region = regions; region < regions + fragment.region_count; region++) {
        region->address = fragment.base + (uint64_t)get_sleb(record);
        region->counter_count = get_u32(record);
        region->name = get_string(record);
        region->graph = get_sized(record);
    }
    fragment.regions = regions;
    if (reader_left(record)) {
        fragment.origin.module_plus_one = get_u32(record);
        fragment.origin.bias = get_uleb(record);
    }
    return pool_add_fragment(in, &fragment);
}

static void add_native(FileReader *in, ProfileNative native)
{
    Profile *profile = in->profile;
    const char *key = arena_printf(&in->scratch, "%d %s", native.reason, native.program);
    uint32_t id = key_number(&profile->arena, &profile->native_keys, key, strlen(key));
    if (id == profile->natives.count)
        VEC_PUSH(&profile->arena, profile->natives, native);
    else
        profile->natives.items[id].times += native.times;
}

static bool read_native(FileReader *in, Reader *record)
{
    int64_t times = get_int(record, sizeof times);
    ProfileNative native = {.reason = get_below(record, NATIVE_CODE + 1), .times = (uint64_t)times};
    native.program = get_string(record);
    if (times > 0)
        add_native(in, native);
    return native.reason >= NATIVE_PRIVILEGED;
}

static bool keep_solved(FileReader *in, Reader *record)
{
    VEC_PUSH(&in->scratch, in->solved, *record);
    record->at = record->end;
    return true;
}

static bool keep_miss(FileReader *in, Reader *record)
{
    VEC_PUSH(&in->scratch, in->misses, *record);
    record->at = record->end;
    return true;
}

static bool read_record(FileReader *in, uint32_t kind, Reader record)
{
    static bool (*const readers[])(FileReader *, Reader *) = {
        [RECORD_RUN] = read_run,       [RECORD_PROCESS] = read_process,   [RECORD_THREAD] = read_thread,
        [RECORD_POOL] = read_pool,     [RECORD_FRAGMENT] = read_fragment, [RECORD_NATIVE] = read_native,
        [RECORD_SOLVED] = keep_solved, [RECORD_MISS] = keep_miss,         [RECORD_ALL_RUNS] = read_all_runs,
    };
    return kind < COUNT_OF(readers) && readers[kind] && (in->run.is_tree || kind == RECORD_RUN) &&
           readers[kind](in, &record) && read_exactly(&record);
}

bool read_records(FileReader *in, Slice payload)
{
    for (size_t at = 0, size; at + sizeof(RecordHeader) <= payload.size; at += align_up(size, RECORD_ALIGNMENT)) {
        const RecordHeader *header = (const void *)(payload.data + at);
        size = __atomic_load_n(&header->size, __ATOMIC_ACQUIRE);
        if (!size)
            break;
        if (size < sizeof *header || size > payload.size - at ||
            !read_record(in, header->kind, reader_of((Slice){(const void *)(header + 1), size - sizeof *header})))
            return false;
    }
    return true;
}

/* NULL if the CodeNumber names nothing. */
static ProfileModule *get_code(const FileReader *in, Reader *record)
{
    uint32_t number = get_u32(record), fragment = get_u32(record);
    const Pool *pool = numbered_pool(in, number);
    if (pool && fragment < pool->fragments.count)
        return &in->profile->modules.items[pool->fragments.items[fragment].module];
    return numbered_module(in, number);
}

static bool read_solved(FileReader *in, Reader *record)
{
    ProfileModule *module = get_code(in, record);
    uint32_t thread = get_below(record, in->threads.count);
    Slice frame = get_sized(record);
    if (!module || !read_exactly(record))
        return false;
    if (!is_wanted(in->profile, thread))
        return true;
    VEC_PUSH(&in->profile->arena, module->tallies, (Tally){.thread = in->threads.items[thread]});
    return solved_open(&in->profile->arena, frame, &VEC_LAST(module->tallies));
}

static bool read_miss(FileReader *in, Reader *record)
{
    ProfileModule *module = get_code(in, record);
    ModuleEvent miss = {.address = get_uleb(record), .kind = EVENT_MISS};
    miss.value = (int64_t)get_uleb(record);
    if (module)
        VEC_PUSH(&in->profile->arena, module->misses, miss);
    return module && miss.value > 0 && read_exactly(record);
}

bool read_merged_records(FileReader *in)
{
    VEC_EACH (record, in->solved)
        if (!read_solved(in, record))
            return false;
    VEC_EACH (record, in->misses)
        if (!read_miss(in, record))
            return false;
    return true;
}
