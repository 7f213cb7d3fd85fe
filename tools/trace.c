/* trace.c: a timeline of each thread's calls.
 *
 * A call that is to be timed goes on a list of open spans in kept memory, which is how a crash leaves those in
 * progress. When it ends, and if it was long enough, it becomes a record, or takes its place in the thread's ring.
 * Every other call only passes through the shadow stack, in line and without reading the clock.
 *
 * A process has a budget of calls. Once that is spent, a function is timed only until it has made many short calls. So
 * the start of the run is complete, and the rest keeps its outline. */
#include <inlay/tool.h>

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    bool is_wanted; /* it has a span whenever its stack runs */
} FrameState;

#include "common/frames_watch.h"

typedef struct {
    uint32_t function, depth;
    uint64_t start, end;
} Span;

enum {
    FIRST_OPEN_SPANS = 64,
    GRANT = 256,            /* a thread draws this much of the budget at once */
    MOST_SHORT_CALLS = 100, /* of a function in a thread, beyond the budget */
    SHORT_PER_SECOND = 1000,
    MOST_IN_RING = 1 << 24,
    BUDGETS_PER_RUN = 4, /* the results keep this many budgets' worth, from however many processes */
};

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

INLAY_SETTING uint64_t most_depth, least_nanoseconds, ring_size, budget;

static uint64_t spent;

INLAY_PER_THREAD Span *open_spans, *ring;
INLAY_PER_THREAD uint64_t depth, open_capacity, ring_count, granted;
INLAY_PER_THREAD uint64_t untimed_calls; /* for lack of budget */
INLAY_PER_THREAD uint64_t now;           /* as last read */
INLAY_PER_THREAD uint64_t least_ticks, short_ticks;

static bool draw_budget(void)
{
    if (!granted && __atomic_load_n(&spent, __ATOMIC_RELAXED) < budget) {
        uint64_t before = __atomic_fetch_add(&spent, GRANT, __ATOMIC_RELAXED);
        granted = before >= budget ? 0 : budget - before < GRANT ? budget - before : GRANT;
    }
    return granted && granted--;
}

static void grow_open_spans(void)
{
    if (!open_capacity) {
        least_ticks = least_nanoseconds / NANOSECONDS_PER_SECOND * inlay_ticks_per_second() +
                      least_nanoseconds % NANOSECONDS_PER_SECOND * inlay_ticks_per_second() / NANOSECONDS_PER_SECOND;
        short_ticks = inlay_ticks_per_second() / SHORT_PER_SECOND;
        ring = ring_size ? inlay_keep((size_t)ring_size * sizeof *ring) : NULL;
    }
    Span *grown = inlay_keep((2 * (size_t)open_capacity + FIRST_OPEN_SPANS) * sizeof *grown);
    if (open_capacity)
        memcpy(grown, open_spans, (size_t)open_capacity * sizeof *grown);
    open_spans = grown;
    open_capacity = 2 * open_capacity + FIRST_OPEN_SPANS;
}

static void open_span(uint32_t function)
{
    if (depth == open_capacity)
        grow_open_spans();
    open_spans[depth] = (Span){function, (uint32_t)depth, now, 0};
    depth++;
}

static void close_span(void)
{
    Span *span = &open_spans[--depth];
    span->end = now;
    if (span->end - span->start < least_ticks)
        return;
    if (ring) {
        ring[ring_count % ring_size] = *span;
        ring_count++;
        return;
    }
    if (budget && !draw_budget() && span->end - span->start < short_ticks &&
        ++*inlay_site_word(span->function) > MOST_SHORT_CALLS) {
        untimed_calls++;
        return;
    }
    inlay_emit(span->function, (const uint64_t[]){span->depth, span->start, span->end}, 3);
}

static void frames_will_change(uint64_t clock)
{
    (void)clock;
}

/* Only `enter` knows whether a function is wanted, and a part of one never is. */
static void frame_opened(Frame *frame, bool is_at_start)
{
    (void)is_at_start;
    frame->state.is_wanted = false;
}

static void frames_closed(Frame *first, Frame *last)
{
    bool has_time = false;
    for (Frame *frame = last; frame >= first; frame--) {
        if (is_marker(frame) || !frame->state.is_wanted)
            continue;
        now = has_time ? now : inlay_program_time(INLAY_SHARED_CLOCK);
        has_time = true;
        close_span();
    }
}

static void frames_resumed(Frame *bottom, Frame *top, bool is_foreign)
{
    (void)is_foreign;
    now = inlay_program_time(INLAY_SHARED_CLOCK);
    for (Frame *frame = bottom + 1; frame <= top; frame++)
        if (!is_marker(frame) && frame->state.is_wanted)
            open_span(frame->function);
}

/* A function's site word counts its short calls. */
static inline bool is_throttled(uint64_t function)
{
    return *inlay_site_word(function) >= MOST_SHORT_CALLS;
}

static inline bool pass_untimed(uint64_t sp, uint64_t function)
{
    Frame *frame = next_frame(sp);
    if (!frame || frame == top_frame)
        return false;
    *frame = (Frame){sp, (uint32_t)function, {false}};
    top_frame = frame;
    return true;
}

INLAY_CONDITION(try_entering, uint64_t sp, uint64_t function)
{
    if (depth >= most_depth)
        return !pass_untimed(sp, function);
    if (!is_throttled(function) || !pass_untimed(sp, function))
        return true;
    untimed_calls++;
    return false;
}

INLAY_CONDITION(try_entering_unwanted, uint64_t sp, uint64_t function)
{
    return !pass_untimed(sp, function);
}

INLAY_PROBE(enter, uint64_t sp, uint32_t function, uint64_t pc, bool is_selected)
{
    if (!pass_untimed(sp, function))
        enter_function(sp, function, pc);
    if (!is_selected || depth >= most_depth)
        return;
    if (is_throttled(function)) {
        untimed_calls++;
        return;
    }
    top_frame->state.is_wanted = true;
    now = inlay_program_time(INLAY_SHARED_CLOCK);
    open_span(function);
}

INLAY_CONDITION(try_leaving, uint64_t sp)
{
    Frame *frame = top_frame;
    if (frame->sp != sp)
        return true;
    do {
        if (frame->state.is_wanted)
            return true;
    } while ((--frame)->sp == sp);
    top_frame = frame;
    return false;
}

INLAY_PROBE(leave, uint64_t sp)
{
    Frame *frame = top_frame;
    if (RARELY(frame->sp != sp || frame[-1].sp == sp || !frame->state.is_wanted)) {
        leave_function(sp);
        return;
    }
    top_frame = frame - 1;
    now = inlay_program_time(INLAY_SHARED_CLOCK);
    close_span();
}

INLAY_ON(thread_end, void)
{
    forget_frames();
    __atomic_fetch_sub(&spent, granted, __ATOMIC_RELAXED);
    granted = 0;
}

static bool is_selected(InlayFunction function)
{
    const char *only = inlay_option("function"), *except = inlay_option("except");
    return (!only || inlay_function_matches(function, only)) && !(except && inlay_function_matches(function, except));
}

static void watch_entry(InlayBlock block, InlayValue function)
{
    InlayValue sp = inlay_stack_level();
    bool is_wanted = is_selected(inlay_block_function(block));
    inlay_call(inlay_if(inlay_on_arrival(block), is_wanted ? try_entering : try_entering_unwanted, sp, function), enter,
               sp, function, inlay_pc(inlay_instruction(block, 0)), inlay_constant(is_wanted));
}

static void watch_return(InlayInstruction instruction)
{
    InlayValue sp = inlay_stack_level();
    inlay_call(inlay_if(inlay_on_taken(instruction), try_leaving, sp), leave, sp);
}

static void instrument_function(InlayFunction function)
{
    watch_frames((FrameWatch){inlay_constant(0), watch_entry, watch_return, NULL, NULL}, function);
}

static void configure(void)
{
    most_depth = inlay_option("depth") ? inlay_option_number("depth") : UINT64_MAX;
    least_nanoseconds = inlay_option_nanoseconds("min");
    ring_size = inlay_option_number("last");
    budget = inlay_option_number("limit");
    if (inlay_option("last") && (ring_size == 0 || ring_size > MOST_IN_RING))
        inlay_fail("last=%s is out of range; give a number from 1 to %d", inlay_option("last"), MOST_IN_RING);
    INLAY_SET(most_depth);
    INLAY_SET(least_nanoseconds);
    INLAY_SET(ring_size);
    INLAY_SET(budget);
}

static InlayTable *unfinished;
static uint64_t kept_total, untimed_total, excess_total, overwritten_total;

/* As inlay_moment, without its division. */
static uint64_t moment_of(const InlayThread *thread, uint64_t ticks)
{
    enum { SCALE_BITS = 40 };
    static uint64_t known_ticks, known_moment;
    static double scale;
    if (!known_ticks) {
        known_ticks = ticks;
        known_moment = inlay_moment(thread, ticks);
        scale = (double)inlay_nanoseconds(thread, UINT64_C(1) << SCALE_BITS) / (double)(UINT64_C(1) << SCALE_BITS);
    }
    return known_moment + (uint64_t)(int64_t)((double)(int64_t)(ticks - known_ticks) * scale);
}

static void add_span(const InlayThread *thread, InlayPlace function, const Span *span)
{
    uint64_t start = moment_of(thread, span->start);
    inlay_add_span(thread, function, span->depth, start,
                   span->end > span->start ? moment_of(thread, span->end) - start : 0);
}

static void add_record(InlayRecord record)
{
    Span span = {.depth = (uint32_t)record.values[0], record.values[1], record.values[2]};
    if (budget && kept_total / BUDGETS_PER_RUN >= budget &&
        inlay_nanoseconds(record.thread, span.end - span.start) < NANOSECONDS_PER_SECOND / SHORT_PER_SECOND) {
        excess_total++;
        return;
    }
    kept_total++;
    add_span(record.thread, record.site->place, &span);
}

static void add_records(InlayBatch *batch)
{
    for (InlayRecord record; inlay_next_record(batch, &record);)
        if (record.count == 3)
            add_record(record);
}

/* NULL if there are none, or if the program has damaged the pointer or the count. */
static const Span *kept_spans(const InlayThread *thread, const Span *spans, uint64_t count)
{
    return count && count <= UINT32_MAX ? inlay_kept(thread, spans, (size_t)count * sizeof *spans) : NULL;
}

static void add_ring(const InlayThread *thread)
{
    uint64_t total = *INLAY_OF_THREAD(thread, ring_count), count = total < ring_size ? total : ring_size;
    const Span *spans = kept_spans(thread, *INLAY_OF_THREAD(thread, ring), count);
    for (size_t i = 0; spans && i < count; i++)
        add_span(thread, inlay_find_site(thread, spans[i].function)->place, &spans[i]);
    overwritten_total += total - count;
}

/* A thread that was cut off, by a crash for one, has calls that never ended. They last to its latest known moment. */
static void add_unfinished(const InlayThread *thread)
{
    uint64_t count = *INLAY_OF_THREAD(thread, depth);
    const Span *spans = kept_spans(thread, *INLAY_OF_THREAD(thread, open_spans), count);
    if (spans && !unfinished)
        unfinished = inlay_table("unfinished", "the calls that were in progress when a thread was cut off",
                                 (const InlayColumn[]){{"thread", INLAY_COLUMN_NUMBER},
                                                       {"depth", INLAY_COLUMN_NUMBER},
                                                       {"function", INLAY_COLUMN_PLACE},
                                                       {0}});
    for (size_t i = 0; spans && i < count; i++) {
        InlayPlace function = inlay_find_site(thread, spans[i].function)->place;
        add_span(thread, function, &(Span){.depth = (uint32_t)i, spans[i].start, *INLAY_OF_THREAD(thread, now)});
        INLAY_ROW(unfinished, {thread->number}, {i}, {.place = function});
    }
}

static void add_thread(InlayThread *thread)
{
    untimed_total += *INLAY_OF_THREAD(thread, untimed_calls);
    add_ring(thread);
    add_unfinished(thread);
}

static void finish(void)
{
    if (untimed_total)
        inlay_note("%" PRIu64 " calls were left out: after a process's first %" PRIu64 ", a function that has made %d "
                   "more short calls is no longer traced. Raise limit=, or select with function=, depth= or min=.",
                   untimed_total, budget, MOST_SHORT_CALLS);
    if (excess_total)
        inlay_note("%" PRIu64 " short calls were left out after the first %" PRIu64 " of the whole run. Raise limit=.",
                   excess_total, BUDGETS_PER_RUN * budget);
    if (overwritten_total)
        inlay_note("%" PRIu64 " earlier calls were left out, for last=%" PRIu64 ".", overwritten_total, ring_size);
}

static const InlayOption options[] = {
    {"depth", NULL, "keep only this many levels of calls"},
    {"min", "0ns", "keep only calls that take at least this long, as in 10us"},
    {"function", NULL, "keep only calls of the functions that this glob matches"},
    {"except", NULL, "leave out calls of the functions that this glob matches"},
    {"last", NULL, "keep only this many of each thread's latest calls, and those in progress"},
    {"limit", "1e6", "after this many calls in a process, drop busy short functions; 0 keeps all"},
    {0},
};

INLAY_TOOL(trace, .summary = "record a timeline of each thread's calls", .options = options, .configure = configure,
           .function = instrument_function, .records = add_records, .thread_end = add_thread, .finish = finish);
