/* chrome.c: the Trace Event format, which Perfetto and Chrome's Performance panel read.
 *
 * Each span is a complete event on its thread's track. A profile without spans has no timeline; its stacks are laid
 * side by side instead, on one track that says so. */
#include "base/sorted.h"
#include "report/export/list.h"
#include "report/export/output.h"
#include "report/export/stacks.h"
#include "report/filter.h"

/* Viewers hold times as doubles, in microseconds, and drop an event that rounding makes overlap another. Binary
 * fractions are not rounded, and 1,024 of them are enough to tell the nanoseconds apart. */
enum { TICKS_PER_MICROSECOND = 1024, NANOSECONDS_PER_MICROSECOND = 1000 };

/* Above all that Linux gives out. */
enum { FIRST_SPARE_PID = 1 << 23 };

typedef struct {
    const Report *report;
    FILE *out;
    Buffer text;
    const char *separator;
    VEC(const char *) openings; /* of the events of each function, or NULL */
} Trace;

static const char *json_members(Arena *arena, json_t *object)
{
    size_t size = json_dumpb(object, NULL, 0, JSON_COMPACT | JSON_EMBED);
    char *text = ARENA_NEW(arena, char, size + 1);
    json_dumpb(object, text, size, JSON_COMPACT | JSON_EMBED);
    json_decref(object);
    return text;
}

static void start_event(Trace *trace, const char *members, const char *track)
{
    drain(&trace->text, trace->out);
    put_characters(&trace->text, trace->separator);
    put_characters(&trace->text, members);
    put_characters(&trace->text, track);
    trace->separator = "},\n{";
}

/* Names a thread and its process. Gives the members that put an event on its track. */
static const char *name_track(Trace *trace, uint32_t pid, uint32_t tid, const char *process, const char *thread)
{
    Arena *arena = trace->report->arena;
    const char *track = arena_printf(arena, ",\"pid\":%u,\"tid\":%u", pid, tid);
    const char *names[][2] = {{"process_name", process}, {"thread_name", thread}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *event = json_pack("{ss ss ss si s{so}}", "name", names[i][0], "cat", "__metadata", "ph", "M", "ts", 0,
                                  "args", "name", json_printable(arena, names[i][1]));
        start_event(trace, json_members(arena, event), track);
    }
    return track;
}

static const char *event_opening(Arena *arena, const char *name, const char *path)
{
    return json_members(arena, json_pack("{so so ss}", "name", json_printable(arena, name), "cat",
                                         json_printable(arena, basename(path)), "ph", "X"));
}

static const char *function_opening(Trace *trace, FunctionId id)
{
    const Report *report = trace->report;
    while (trace->openings.count <= id)
        VEC_PUSH(report->arena, trace->openings, NULL);
    if (!trace->openings.items[id])
        trace->openings.items[id] =
            event_opening(report->arena, function_label(report, id), function_info(report, id).path);
    return trace->openings.items[id];
}

static void put_time(Buffer *text, const char *member, uint64_t microseconds, uint64_t ticks)
{
    put_characters(text, member);
    put_decimal(text, microseconds + ticks / TICKS_PER_MICROSECOND);
    ticks %= TICKS_PER_MICROSECOND;
    put_characters(text, ticks ? "." : "");
    for (; ticks; ticks = 10 * ticks % TICKS_PER_MICROSECOND)
        put_u8(text, '0' + (unsigned)(10 * ticks / TICKS_PER_MICROSECOND));
}

static uint64_t ticks_of(uint64_t nanoseconds)
{
    return (nanoseconds * TICKS_PER_MICROSECOND + NANOSECONDS_PER_MICROSECOND / 2) / NANOSECONDS_PER_MICROSECOND;
}

/* A pid names one process of a trace, but it lasts through exec, and recurs on other machines. */
static uint32_t *choose_pids(Arena *arena, const Profile *profile)
{
    uint32_t *pids = ARENA_NEW(arena, uint32_t, profile->processes.count);
    Keys used = {0};
    for (size_t i = profile->processes.count; i--;) {
        size_t known = used.count;
        pids[i] = profile->processes.items[i].pid;
        if (key_number(arena, &used, KEY_OF(pids[i])) < known)
            pids[i] = FIRST_SPARE_PID + (uint32_t)i;
    }
    return pids;
}

static const char *name_thread(Trace *trace, const uint32_t *pids, size_t index)
{
    const Profile *profile = &trace->report->profile;
    Arena *arena = trace->report->arena;
    if (index == profile->threads.count)
        return name_track(trace, 0, 0, "[unknown]", "no thread");
    const ProfileThread *thread = &profile->threads.items[index];
    const ProfileProcess *process = &profile->processes.items[thread->process];
    const char *name = command_line(arena, process->command);
    if (process->rank != NO_RANK)
        name = arena_printf(arena, "rank %u: %s", process->rank, name);
    return name_track(trace, pids[thread->process], thread->tid, name,
                      arena_printf(arena, "thread %u", thread->number));
}

/* By time, with a caller before a callee that starts at the same moment. */
static Ranking order_spans(const Report *report)
{
    const Results *results = &report->results;
    Ranking order = {0};
    for (uint32_t i = 0; i < results->spans.count; i++)
        if (place_passes(report, results->spans.items[i].function))
            VEC_PUSH(report->arena, order, (Ranked){results->spans.items[i].depth, i});
    VEC_SORT(order);
    VEC_EACH (entry, order)
        entry->key = results->spans.items[entry->id].start;
    VEC_SORT(order);
    return order;
}

static void put_timeline(Trace *trace)
{
    const Report *report = trace->report;
    size_t thread_count = report->profile.threads.count;
    const uint32_t *pids = choose_pids(report->arena, &report->profile);
    const char **tracks = ARENA_NEW(report->arena, const char *, thread_count + 1);
    Ranking order = order_spans(report);
    VEC_EACH (entry, order) {
        const ResultSpan *span = &report->results.spans.items[entry->id];
        size_t thread = span->thread < thread_count ? span->thread : thread_count;
        if (!tracks[thread])
            tracks[thread] = name_thread(trace, pids, thread);
        uint64_t start = span->start - order.items[0].key;
        start_event(trace, function_opening(trace, function_at(report, span->function)), tracks[thread]);
        put_time(&trace->text, ",\"ts\":", 0, ticks_of(start));
        put_time(&trace->text, ",\"dur\":", 0, ticks_of(start + span->duration) - ticks_of(start));
    }
}

static void put_stacks(Trace *trace, const Costs *costs)
{
    const Report *report = trace->report;
    const char *name = costs->measures.items[0].name;
    report_note(report, "This is no timeline: a microsecond stands for one of the %s. For one, run with '-t trace'.",
                name);
    const char *track = name_track(trace, 1, 1, command_line(report->arena, report->profile.runs.items[0].command),
                                   arena_printf(report->arena, "%s, at 1 per microsecond (not a timeline)", name));
    Stacks stacks = stacks_to_rank(costs);
    uint64_t *next_child = ARENA_NEW(report->arena, uint64_t, stacks.count), next_root = 0;
    for (size_t id = 0; id < stacks.count; id++) {
        const Stack *stack = &stacks.items[id];
        uint64_t *next = stack->parent == NO_STACK ? &next_root : &next_child[stack->parent];
        next_child[id] = *next;
        *next += stack->inclusive[0];
        if (!stack->inclusive[0])
            continue;
        start_event(trace,
                    is_function(stack) ? function_opening(trace, stack->function)
                                       : event_opening(report->arena, stack_label(costs, stack), "group"),
                    track);
        put_time(&trace->text, ",\"ts\":", next_child[id], 0);
        put_time(&trace->text, ",\"dur\":", stack->inclusive[0], 0);
    }
}

static bool write_chrome(FILE *out, const Report *report, Error *err)
{
    Costs costs;
    Trace trace = {.report = report, .out = out, .text.arena = report->arena, .separator = "{"};
    put_characters(&trace.text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    if (report->results.spans.count)
        put_timeline(&trace);
    else if (!report->results.metrics.count && !report_has_flow(report))
        return fail(err, "%s: has no timeline; run the program with '-t trace'", report->request->paths[0]);
    else if (gather_costs(report, SUMMED_MEASURES, &costs, err))
        put_stacks(&trace, &costs);
    else
        return false;
    put_characters(&trace.text, *trace.separator == '}' ? "}\n]}\n" : "]}\n");
    drain(&trace.text, out);
    return true;
}

const Format format_chrome = {
    .name = "chrome", .summary = "a timeline, for Perfetto and Chrome", .write = write_chrome};
