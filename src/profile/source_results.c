/* source_results.c: paths come from the words of the modules' sites, and calls from the chunks of abi/source.h.
 *
 * The program may still be running, so each record is copied before it is checked. One that refers to something not
 * yet seen is passed over. */
#include "profile/source_results.h"
#include "abi/source.h"
#include "base/sorted.h"
#include "profile/frame.h"
#include "profile/path_table.h"

#include <inttypes.h>

typedef struct {
    uint64_t order; /* its thread; sorting keeps the file's order within that */
    const ProfileChunk *chunk;
} ThreadChunk;

typedef struct {
    SourceContext record;
    uint32_t result;     /* its context among the results, or NO_CONTEXT */
    uint64_t calls_made; /* by it */
} KnownContext;

typedef struct {
    Arena *scratch;
    Results *results;
    uint32_t number;
    SourceThread record;
    long double nanoseconds_per_tick;
    VEC(KnownContext) contexts;
} ThreadReader;

bool is_from_source(const ModuleMap *map)
{
    return has_prefix(map->tool, SOURCE_TOOL_PREFIX);
}

static const ProfileModule *module_of_run(const Profile *profile, const ProfileRun *run, size_t number)
{
    return number < run->module_count && run->modules[number] ? &profile->modules.items[run->modules[number] - 1]
                                                              : NULL;
}

bool run_is_from_source(const Profile *profile, const ProfileRun *run)
{
    for (size_t i = 0; i < run->module_count; i++)
        if (module_of_run(profile, run, i))
            return is_from_source(&module_of_run(profile, run, i)->map);
    return false;
}

static bool add_paths(Results *results, Arena *scratch, const ProfileModule *module, uint32_t module_number,
                      uint32_t thread, const uint64_t *counters)
{
    const ModuleMap *map = &module->map;
    ResultTable *table = results_table(results, PATH_TABLE, PATH_TABLE_SUMMARY, path_columns, PATH_COLUMN_COUNT);
    const uint64_t *words = counters + module->counter_count - map->site_count;
    Reader sites = frame_open(scratch, map->sites);
    MapSite site = {0}, first = {0};
    PathGraph graph = {0};
    for (uint64_t i = 0, number = 0; i < map->site_count && map_next_site(&sites, &site); i++, number++) {
        if (site.facts.size) {
            first = site;
            graph.nodes.count = number = 0;
        }
        if (!words[i])
            continue;
        InlayCell cells[PATH_COLUMN_COUNT] = {[PATH_PLACE].place = {module_number, first.address},
                                              [PATH_THREAD].number = thread,
                                              [PATH_NUMBER].number = number,
                                              [PATH_COUNT].number = words[i]};
        if ((!graph.nodes.count && !decode_paths(scratch, first.facts, first.address, &graph)) ||
            !describe_path(scratch, &graph, cells))
            return false;
        results_add_row(results, table, cells);
    }
    return !sites.failed;
}

static uint64_t nanoseconds_of(const ThreadReader *in, long double ticks)
{
    long double nanoseconds = ticks * in->nanoseconds_per_tick + 0.5L;
    return nanoseconds > 0 && nanoseconds < (long double)INT64_MAX ? (uint64_t)nanoseconds : 0;
}

static InlayPlace place_of(const SourceContext *context)
{
    return (InlayPlace){(uint32_t)(context->function >> 32) - 1, (uint32_t)context->function};
}

static void read_contexts(ThreadReader *in, Slice payload)
{
    for (size_t at = 0; payload.size - at >= in->record.context_size; at += in->record.context_size) {
        KnownContext context = {.result = NO_CONTEXT};
        memcpy(&context.record, payload.data + at, sizeof context.record);
        size_t number = in->contexts.count;
        if (number && context.record.function && context.record.caller < number && context.record.target <= number) {
            KnownContext *caller = &in->contexts.items[context.record.caller];
            caller->calls_made += context.record.calls;
            if (context.record.target == number)
                context.result = results_context(
                    in->results,
                    (ResultContext){{.module = INLAY_NOWHERE}, place_of(&context.record), caller->result, in->number});
            else
                in->contexts.items[context.record.target].record.calls += context.record.calls;
        }
        VEC_PUSH(in->scratch, in->contexts, context);
    }
}

static void add_times(ThreadReader *in)
{
    Results *results = in->results;
    uint32_t time = results_metric(results, "nanoseconds", INLAY_SUM),
             calls = results_metric(results, "calls", INLAY_SUM);
    long double within = (long double)in->record.cost_within / SOURCE_COST_CALLS;
    long double around = (long double)in->record.cost_around / SOURCE_COST_CALLS;
    VEC_EACH (context, in->contexts) {
        if (context->result == NO_CONTEXT)
            continue;
        long double ticks = (long double)(int64_t)context->record.ticks - within * (long double)context->record.calls -
                            around * (long double)context->calls_made;
        results_add_in_context(results, time, context->result, nanoseconds_of(in, ticks));
        results_add_in_context(results, calls, context->result, context->record.calls);
    }
}

/* Spans that are still open end with the thread's last event. */
static void add_spans(ThreadReader *in, Slice payload, uint64_t most, bool are_open)
{
    const SourceMoment *first = &in->record.first;
    SourceSpan span;
    for (size_t i = 0; i < most && i < payload.size / sizeof span; i++) {
        memcpy(&span, payload.data + i * sizeof span, sizeof span);
        span.end = are_open && span.start ? in->record.last_event : span.end;
        if (!span.end || span.end < span.start || (uint32_t)span.place >= in->contexts.count)
            continue;
        uint64_t start = nanoseconds_of(in, (long double)(span.start - first->ticks));
        uint64_t end = nanoseconds_of(in, (long double)(span.end - first->ticks));
        VEC_PUSH(in->results->arena, in->results->spans,
                 (ResultSpan){first->nanoseconds + start, end - start,
                              place_of(&in->contexts.items[(uint32_t)span.place].record), in->number,
                              (uint32_t)(span.place >> 32)});
    }
}

typedef struct {
    uint64_t spans_left_out, nanoseconds_per_call;
} Remarks;

/* The chunks are all of one thread. */
static void read_thread(Results *results, const ThreadChunk *chunks, size_t count, Remarks *remarks)
{
    Arena scratch = {0};
    Slice head = chunks->chunk->payload;
    ThreadReader in = {&scratch, results, .number = chunks->chunk->header.thread};
    if (chunks->chunk->header.kind == CHUNK_THREAD && head.size >= sizeof in.record)
        memcpy(&in.record, head.data, sizeof in.record);
    const SourceMoment *first = &in.record.first, *latest = &in.record.latest;
    if (in.record.context_size < sizeof(SourceContext))
        return;
    if (latest->ticks > first->ticks)
        in.nanoseconds_per_tick =
            (long double)(latest->nanoseconds - first->nanoseconds) / (long double)(latest->ticks - first->ticks);
    for (size_t i = 1; i < count; i++)
        if (chunks[i].chunk->header.kind == CHUNK_KEPT)
            read_contexts(&in, chunks[i].chunk->payload);
    add_times(&in);
    for (size_t i = 1; i < count; i++)
        if (chunks[i].chunk->header.kind == CHUNK_STREAM)
            add_spans(&in, chunks[i].chunk->payload, UINT64_MAX, false);
    add_spans(&in, (Slice){head.data + sizeof in.record, head.size - sizeof in.record}, in.record.depth, true);
    remarks->spans_left_out += in.record.spans_left_out;
    remarks->nanoseconds_per_call =
        nanoseconds_of(&in, (long double)(in.record.cost_within + in.record.cost_around) / SOURCE_COST_CALLS);
    arena_free(&scratch);
}

static void add_calls(Results *results, Arena *scratch, const ProfileRun *run)
{
    VEC(ThreadChunk) chunks = {0};
    VEC_EACH (chunk, run->tool_chunks)
        if (chunk->header.kind != CHUNK_COUNTERS)
            VEC_PUSH(scratch, chunks, (ThreadChunk){chunk->header.thread, chunk});
    VEC_SORT(chunks);
    Remarks remarks = {0};
    for (size_t first = 0, end; first < chunks.count; first = end) {
        end = VEC_COUNT_BELOW(chunks, chunks.items[first].order + 1);
        read_thread(results, chunks.items + first, end - first, &remarks);
    }
    if (chunks.count)
        results_note(results,
                     arena_printf(scratch,
                                  "The probes took %" PRIu64 " ns for each call, which is not in `nanoseconds`.",
                                  remarks.nanoseconds_per_call));
    if (remarks.spans_left_out)
        results_note(results, arena_printf(scratch,
                                           "The timeline lacks %" PRIu64 " short calls that came after its limit; "
                                           "'-t trace,limit=0' keeps all.",
                                           remarks.spans_left_out));
}

bool read_source_results(const Profile *profile, const ProfileRun *run, Results *results)
{
    Arena scratch = {0};
    bool is_sound = true;
    add_calls(results, &scratch, run);
    bool *is_read = ARENA_NEW(results->arena, bool, profile->modules.count); /* after exec, a module has two numbers */
    for (uint32_t number = 0; number < run->module_count; number++) {
        const ProfileModule *module = module_of_run(profile, run, number);
        if (!module || !module->map.site_count || is_read[module - profile->modules.items])
            continue;
        is_read[module - profile->modules.items] = true;
        VEC_EACH (tally, module->tallies) {
            const ProfileThread *thread = &profile->threads.items[tally->thread];
            if (thread->profile == run->path && tally->counters)
                is_sound = is_sound && add_paths(results, &scratch, module, number, thread->number, tally->counters);
            arena_free(&scratch);
        }
    }
    arena_free(&scratch);
    return is_sound;
}
