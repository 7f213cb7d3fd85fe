/* calls.c: each thread's tree of calling contexts, and the spans of its calls.
 *
 * The time between two events goes to the context that was current. What a call must restore lies in a frame on the
 * program's own stack, so longjmp and coroutines cannot unbalance anything: the next return puts all right. A signal
 * handler may run between any two steps here. It leaves the context and the depth as it found them, and what it adds
 * to the tree it adds under the lock. */
#include "runtime/source/core.h"

enum { COST_ROUNDS = 24, TICKS_BETWEEN_MOMENTS = 1 << 22 };

/* Once a thread has its limit of spans, it keeps only those of this many nanoseconds. */
#define LONG_CALL 1000000U

static SourceSpan *open_calls(const Calls *calls)
{
    return (SourceSpan *)(calls->record + 1);
}

/* The thread may be held up between the two clocks, so this takes the quicker of two tries. */
static SourceMoment read_moment(void)
{
    SourceMoment moment = {0, 0};
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 2; i++) {
        uint64_t before = inlay_system_ticks(), nanoseconds = inlay_system_nanoseconds();
        uint64_t taken = inlay_system_ticks() - before;
        if (taken < least) {
            least = taken;
            moment.nanoseconds = nanoseconds;
            moment.ticks = before + taken / 2;
        }
    }
    return moment;
}

/* By long division, since the target may have no instruction or library for it. */
static uint64_t quotient(uint64_t dividend, uint64_t divisor)
{
    uint64_t result = 0, remainder = 0;
    for (int i = 0; i < 64; i++, dividend <<= 1) {
        remainder = remainder << 1 | dividend >> 63;
        result = result << 1 | (remainder >= divisor);
        remainder -= remainder >= divisor ? divisor : 0;
    }
    return result;
}

static OUT_OF_LINE void compare_clocks(Calls *calls)
{
    enum { FRACTION_BITS = 16 };
    SourceThread *record = calls->record;
    record->latest = read_moment();
    uint64_t least = calls->settings.least_nanoseconds;
    if (calls->settings.limit && calls->span_count >= calls->settings.limit && least < LONG_CALL)
        least = LONG_CALL;
    uint64_t ticks = record->latest.ticks - record->first.ticks;
    uint64_t nanoseconds = record->latest.nanoseconds - record->first.nanoseconds;
    for (; ticks >> (63 - FRACTION_BITS); nanoseconds /= 2)
        ticks /= 2;
    uint64_t rate = nanoseconds ? quotient(ticks << FRACTION_BITS, nanoseconds) : 1 << FRACTION_BITS;
    calls->least_ticks = least * rate >> FRACTION_BITS;
}

static inline bool is_moment_due(const Calls *calls, uint64_t now)
{
    return (int64_t)(now - calls->record->latest.ticks) > TICKS_BETWEEN_MOMENTS;
}

static size_t next_block_size(size_t used)
{
    size_t size = inlay_appetite.first_block;
    while (size < used && size < inlay_appetite.largest_block)
        size *= 2;
    return size - sizeof(ChunkHeader);
}

static Context *new_context(Recorder *recorder, Thread *thread, Context *caller, uint64_t function)
{
    Calls *calls = &thread->calls;
    if (calls->free_contexts == calls->contexts_end) {
        size_t count = next_block_size(calls->context_count * sizeof(Context)) / sizeof(Context);
        Context *contexts = inlay_thread_chunk(recorder, thread, CHUNK_KEPT, 0, count * sizeof(Context));
        if (!contexts)
            return NULL;
        calls->free_contexts = contexts;
        calls->contexts_end = contexts + count;
    }
    Context *context = calls->free_contexts++;
    context->record.target = context->number = calls->context_count++;
    context->target = context;
    context->caller = caller;
    context->record.caller = caller ? caller->number : 0;
    context->record.function = function;
    return context;
}

static bool is_new_to_chain(const Context *context)
{
    const Context *earlier = context->caller;
    while (earlier && earlier->record.function != context->record.function)
        earlier = earlier->caller;
    return !earlier;
}

/* A call goes back to an earlier context with the same function and caller, unless a function since is new to the
 * chain. The tree then stays small however deep the recursion, and no inclusive time changes. */
static Context *fold(Context *call)
{
    for (Context *earlier = call->caller; earlier->caller; earlier = earlier->caller) {
        if (earlier->record.function == call->record.function &&
            earlier->caller->record.function == call->caller->record.function)
            return earlier;
        if (is_new_to_chain(earlier))
            break;
    }
    return call;
}

static Context **bucket_of(const Calls *calls, const Context *caller, uint64_t function)
{
    const uint32_t scatter = 0x9e3779b1;
    uint32_t hash = (((uint32_t)(function >> 32) * scatter + (uint32_t)function) * scatter + caller->number) * scatter;
    return &calls->buckets[hash >> 12 & (inlay_appetite.buckets - 1)];
}

static Context *look_up(Context *context, const Context *caller, uint64_t function)
{
    while (context && (context->caller != caller || context->record.function != function))
        context = context->next_alike;
    return context;
}

/* The time that the runtime spends under the lock is nobody's. */
static void unlock_untimed(Calls *calls, uint64_t since)
{
    inlay_system_unlock();
    calls->record->last_event += inlay_system_ticks() - since;
}

static OUT_OF_LINE Context *add_call(Thread *thread, Context *caller, uint64_t function)
{
    uint64_t since = inlay_system_ticks();
    Recorder *recorder = inlay_system_lock();
    if (!recorder)
        return NULL;
    Context **bucket = bucket_of(&thread->calls, caller, function), *call = look_up(*bucket, caller, function);
    if (!call && (call = new_context(recorder, thread, caller, function))) {
        call->target = fold(call);
        call->record.target = call->target->number;
        call->next_alike = *bucket;
        *bucket = call;
    }
    unlock_untimed(&thread->calls, since);
    return call;
}

/* Gives false if there is no more room. */
static OUT_OF_LINE bool add_span_block(Thread *thread)
{
    Calls *calls = &thread->calls;
    uint64_t since = inlay_system_ticks();
    Recorder *recorder = inlay_system_lock();
    if (!recorder)
        return false;
    size_t count = next_block_size((size_t)calls->span_count * sizeof(SourceSpan)) / sizeof(SourceSpan);
    SpanBlock *block = inlay_store_memory(sizeof *block);
    if (block && (block->items = inlay_thread_chunk(recorder, thread, CHUNK_STREAM, 0, count * sizeof(SourceSpan)))) {
        block->capacity = count;
        calls->spans = block;
    } else {
        recorder->header->lost |= PROFILE_LOST_THREAD;
        calls->most_depth = 0;
    }
    unlock_untimed(calls, since);
    return calls->most_depth;
}

static inline bool is_long_enough(Calls *calls, uint64_t start, uint64_t end)
{
    if (end - start >= calls->least_ticks)
        return true;
    calls->record->spans_left_out += calls->settings.limit - 1 < calls->span_count;
    return false;
}

static OUT_OF_LINE void add_span(Thread *thread, uint64_t start, uint64_t end, uint64_t place)
{
    Calls *calls = &thread->calls;
    SpanBlock *block;
    unsigned long index = 0;
    while (SELDOM(!(block = calls->spans) || (index = inlay_system_take_one(&block->used)) >= block->capacity))
        if (!add_span_block(thread))
            return;
    block->items[index].start = start;
    block->items[index].place = place;
    block->items[index].end = end | !end;
    if (SELDOM(++calls->span_count == calls->settings.limit || is_moment_due(calls, end)))
        compare_clocks(calls);
}

static inline uint64_t mark_event(Calls *calls, uint64_t now)
{
    calls->context->record.ticks += now - calls->record->last_event;
    calls->record->last_event = now;
    return now;
}

static inline void enter_context(struct inlay_frame *frame, Thread *thread, Context *call, uint64_t now)
{
    Calls *calls = &thread->calls;
    unsigned long depth = (unsigned long)calls->record->depth;
    call->record.calls++;
    frame->thread = thread;
    frame->caller = calls->context;
    frame->context = call->target;
    frame->depth = depth;
    frame->start = mark_event(calls, now);
    calls->context = call->target;
    *(volatile uint64_t *)&calls->record->depth = depth + 1;
    if (depth < calls->most_depth && depth < inlay_appetite.open_calls) {
        volatile SourceSpan *open = &open_calls(calls)[depth];
        open->start = now;
        open->place = (uint64_t)depth << 32 | call->number;
    }
}

static inline Context *known_call(Calls *calls, uint64_t function)
{
    Context *caller = calls->context, *call = caller->recent;
    if (call && call->record.function == function)
        return call;
    return caller->recent = look_up(*bucket_of(calls, caller, function), caller, function);
}

/* Ends the calls that longjmp has skipped. Those of another coroutine may have taken their places. */
static OUT_OF_LINE void end_skipped_calls(Thread *thread, const struct inlay_frame *frame, uint64_t now)
{
    Calls *calls = &thread->calls;
    for (unsigned long depth = frame->depth + 1;
         depth < calls->record->depth && depth < calls->most_depth && depth < inlay_appetite.open_calls; depth++) {
        SourceSpan *open = &open_calls(calls)[depth];
        if (open->start >= frame->start && is_long_enough(calls, open->start, now))
            add_span(thread, open->start, now, open->place);
        open->start = 0;
    }
}

static inline void leave_context(Thread *thread, const struct inlay_frame *frame, uint64_t now)
{
    Calls *calls = &thread->calls;
    mark_event(calls, now);
    calls->context = frame->caller;
    calls->record->depth = frame->depth;
    if (frame->depth < calls->most_depth && is_long_enough(calls, frame->start, now))
        add_span(thread, frame->start, now, (uint64_t)frame->depth << 32 | ((Context *)frame->context)->number);
    else if (SELDOM(is_moment_due(calls, now)))
        compare_clocks(calls);
}

static uint64_t function_key(const Module *module, unsigned long address)
{
    return (uint64_t)(module->number + 1) << 32 | address;
}

/* Times the probes on contexts and spans that are in no profile, and keeps the quickest round. */
static void measure_costs(SourceThread *measures, Thread *thread, const struct inlay_unit *unit)
{
    static Context around, within;
    static struct inlay_frame frame;
    static SourceSpan spans[SOURCE_COST_CALLS];
    Calls *calls = &thread->calls;
    SpanBlock block = {spans, 0, SOURCE_COST_CALLS};
    within.record.function = function_key(*unit->module, 0);
    around.recent = within.target = &within;
    calls->spans = &block;
    for (int round = 0; round < COST_ROUNDS; round++) {
        calls->context = &around;
        mark_event(calls, inlay_system_ticks());
        around.record.ticks = within.record.ticks = block.used = 0;
        for (int i = 0; i < SOURCE_COST_CALLS; i++) {
            inlay_enter(&frame, unit, 0);
            inlay_leave(&frame);
        }
        if (!round || around.record.ticks + within.record.ticks < measures->cost_around + measures->cost_within) {
            measures->cost_around = around.record.ticks;
            measures->cost_within = within.record.ticks;
        }
    }
    calls->spans = NULL;
    calls->span_count = 0;
}

static void start_calls(Recorder *recorder, Thread *thread, const struct inlay_unit *unit)
{
    Calls *calls = &thread->calls;
    SourceThread *measures = &recorder->measures;
    size_t open_size = unit->settings.most_depth ? inlay_appetite.open_calls * sizeof(SourceSpan) : 0;
    if (!calls->record)
        calls->record = inlay_thread_chunk(recorder, thread, CHUNK_THREAD, 0, sizeof(SourceThread) + open_size);
    if (!calls->buckets)
        calls->buckets = inlay_store_memory(inlay_appetite.buckets * sizeof(Context *));
    if (!calls->record || !calls->buckets || !(calls->root = new_context(recorder, thread, NULL, UINT64_MAX))) {
        recorder->header->lost |= PROFILE_LOST_THREAD;
        return;
    }
    calls->most_depth = unit->settings.most_depth;
    if (!measures->context_size) {
        measures->context_size = sizeof(Context);
        calls->record->first = calls->record->latest = measures->first = read_moment();
        measure_costs(measures, thread, unit);
    }
    *calls->record = *measures;
    calls->settings = unit->settings;
    compare_clocks(calls);
    calls->record->last_event = calls->record->latest.ticks;
    calls->context = calls->root;
}

static OUT_OF_LINE bool prepare(Thread *thread, const struct inlay_unit *unit)
{
    uint64_t since = inlay_system_ticks();
    Recorder *recorder = thread ? inlay_system_lock() : NULL;
    if (!recorder)
        return false;
    bool has_module = inlay_module_of(recorder, unit);
    if (thread->calls.context) {
        unlock_untimed(&thread->calls, since);
        return has_module;
    }
    if (has_module)
        start_calls(recorder, thread, unit);
    inlay_system_unlock();
    return thread->calls.context;
}

static OUT_OF_LINE void enter_slowly(struct inlay_frame *frame, const struct inlay_unit *unit, unsigned long address)
{
    Thread *thread = inlay_system_calling_thread();
    frame->thread = NULL;
    bool is_ready = thread && thread->calls.context && *unit->module;
    if (SELDOM(!is_ready) && !(prepare(thread, unit) && *unit->module))
        return;
    uint64_t function = function_key(*unit->module, address);
    unsigned long held = inlay_system_hold();
    Context *call = known_call(&thread->calls, function);
    if (call || (call = add_call(thread, thread->calls.context, function)))
        enter_context(frame, thread, call, inlay_system_ticks());
    inlay_system_release(held);
}

/* The usual ways through this and inlay_leave make no call, and so save no registers. */
OUT_OF_LINE void inlay_enter(struct inlay_frame *frame, const struct inlay_unit *unit, unsigned long address)
{
    Thread *thread = inlay_system_quick_thread();
    bool is_ready = thread && thread->calls.context && *unit->module;
    Context *call = is_ready ? known_call(&thread->calls, function_key(*unit->module, address)) : NULL;
    if (SELDOM(!call))
        enter_slowly(frame, unit, address);
    else
        enter_context(frame, thread, call, inlay_system_quick_ticks());
}

/* NULL if the frame has no context in the calling thread: a coroutine may have been moved from another. */
static inline Thread *thread_of(const struct inlay_frame *frame)
{
    return frame->thread && frame->thread == inlay_system_calling_thread() ? frame->thread : NULL;
}

static OUT_OF_LINE void leave_slowly(const struct inlay_frame *frame)
{
    Thread *thread = thread_of(frame);
    if (!thread)
        return;
    unsigned long held = inlay_system_hold();
    uint64_t now = inlay_system_ticks();
    if (SELDOM(thread->calls.record->depth > frame->depth + 1))
        end_skipped_calls(thread, frame, now);
    leave_context(thread, frame, now);
    inlay_system_release(held);
}

OUT_OF_LINE void inlay_leave(struct inlay_frame *frame)
{
    Thread *thread = inlay_system_quick_thread();
    if (SELDOM(!thread || thread != frame->thread || thread->calls.record->depth > frame->depth + 1))
        leave_slowly(frame);
    else
        leave_context(thread, frame, inlay_system_quick_ticks());
}

int inlay_resume(struct inlay_frame *frame, int result)
{
    Thread *thread = thread_of(frame);
    if (!thread)
        return result;
    unsigned long held = inlay_system_hold();
    end_skipped_calls(thread, frame, mark_event(&thread->calls, inlay_system_ticks()));
    thread->calls.context = frame->context;
    thread->calls.record->depth = frame->depth + 1;
    inlay_system_release(held);
    return result;
}

void inlay_settle_calls(Thread *thread)
{
    if (!thread || !thread->calls.context)
        return;
    mark_event(&thread->calls, inlay_system_ticks());
    compare_clocks(&thread->calls);
}

void inlay_forget_calls(Thread *thread)
{
    Calls *calls = &thread->calls;
    if (!calls->context)
        return;
    for (unsigned long i = 0; i < inlay_appetite.buckets; i++)
        for (Context *context = calls->buckets[i]; context; context = context->next_alike)
            context->record.calls = context->record.ticks = 0;
    calls->spans = NULL;
    calls->record->spans_left_out = 0;
    calls->record->last_event = inlay_system_ticks();
}
