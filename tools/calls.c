/* calls.c: the calling-context tree, with exact calls and instructions.
 *
 * Each thread builds its tree in kept memory, and its frames point into it. Whenever the top frame changes, what was
 * executed since the last change is charged to the context that is left. A hash table leads from a context and a
 * function to the callee's context, so a call that has been made before runs in line.
 *
 * Recursion is folded: a call goes back to an earlier context of its path if that has the same function and the same
 * caller, and no function since then is new to the path. A folded path thus holds the same functions as the real one,
 * so each function's inclusive cost is exact, and so is the count of calls between any two. */
#include "common/kept_list.h"

#include <stdlib.h>

typedef struct Context {
    uint64_t instructions, calls;
    uint64_t salt; /* far from any other's, so that adding a function's id gives a unique key */
    uint64_t ticks;
    INLAY_POINTER(struct Context, caller);
    uint32_t function;
    uint32_t number : 31; /* in the list, whose first is the root */
    bool repeats : 1;     /* its function is earlier in its path too */
} Context;

typedef struct {
    Context *context;
} FrameState;

#include "common/frames_watch.h"

typedef struct {
    uint64_t key;
    Context *context;
} Slot;

enum { FIRST_SLOTS = 256, SLOTS_FOR_A_KEY = 4 };

static Slot no_slot;
static Context no_context = {.salt = 1};

INLAY_SETTING bool is_timed;

INLAY_PER_THREAD KeptList contexts;
INLAY_PER_THREAD Context *current = &no_context;
INLAY_PER_THREAD uint64_t charged, timed; /* the instructions and the time up to which contexts have their shares */
INLAY_PER_THREAD Slot *slots = &no_slot;
INLAY_PER_THREAD uint64_t slot_mask, slot_count; /* the mask gives an offset in bytes */

static inline uint64_t key_of(const Context *caller, uint64_t function)
{
    return caller->salt + 2 * function;
}

static inline Slot *slot_at(uint64_t offset)
{
    return (Slot *)((char *)slots + (offset & slot_mask));
}

/* The key's slot, or the empty one where it belongs. */
static inline Slot *find_slot(uint64_t key)
{
    Slot *slot = slot_at(key);
    while (RARELY(slot->key != key) && slot->key)
        slot++;
    return slot;
}

static void free_slots(Slot *old)
{
    if (old != &no_slot)
        inlay_free(old);
}

/* A search does not wrap round, so all the keys must fit after the last slot that the mask can give. */
static size_t with_overflow(size_t capacity)
{
    return capacity + capacity / SLOTS_FOR_A_KEY;
}

static void add_slot(uint64_t key, Context *context)
{
    size_t capacity = (size_t)slot_mask / sizeof(Slot) + 1;
    if (SLOTS_FOR_A_KEY * ++slot_count > capacity) {
        Slot *old = slots;
        size_t new_capacity = capacity < FIRST_SLOTS ? FIRST_SLOTS : 2 * capacity;
        slots = inlay_allocate(with_overflow(new_capacity) * sizeof(Slot));
        slot_mask = (new_capacity - 1) * sizeof(Slot);
        for (size_t i = 0; i < with_overflow(capacity); i++)
            if (old[i].key)
                *find_slot(old[i].key) = old[i];
        free_slots(old);
    }
    *find_slot(key) = (Slot){key, context};
}

static Context *new_context(Context *caller, uint32_t function, bool repeats)
{
    Context *context = append_kept(&contexts, sizeof *context);
    *context = (Context){.salt = contexts.count * UINT64_C(0x9e3779b97f4a7c15),
                         .caller = caller,
                         .function = function,
                         .number = (contexts.count - 1) & INT32_MAX,
                         .repeats = repeats};
    return context;
}

static Context *fold_or_add(Context *caller, uint32_t function)
{
    bool may_fold = true, repeats = false;
    for (Context *earlier = caller; earlier->caller && (may_fold || !repeats); earlier = earlier->caller) {
        if (earlier->function == function && may_fold && earlier->caller->function == caller->function)
            return earlier;
        repeats |= earlier->function == function;
        may_fold &= earlier->repeats;
    }
    return new_context(caller, function, repeats);
}

static Context *callee_context(Context *caller, uint32_t function)
{
    Context *context = find_slot(key_of(caller, function))->context;
    if (!context) {
        context = fold_or_add(caller, function);
        add_slot(key_of(caller, function), context);
    }
    return context;
}

static inline void charge(uint64_t executed)
{
    uint64_t before = charged;
    charged = executed;
    executed -= before;
    SETTLED(executed);
    current->instructions += executed;
}

static void charge_time(void)
{
    uint64_t now = inlay_program_time(INLAY_THREAD_CLOCK);
    current->ticks += timed ? now - timed : 0;
    timed = now;
}

/* Until a thread has a frame, what it executes waits for the first. */
static void frames_will_change(uint64_t clock)
{
    if (current == &no_context || !current->caller)
        return;
    charge(clock);
    if (is_timed)
        charge_time();
}

static void frame_opened(Frame *frame, bool is_at_start)
{
    current = frame->state.context = callee_context(frame->state.context, frame->function);
    current->calls += is_at_start;
}

static void frames_closed(Frame *first, Frame *last)
{
    (void)last;
    current = first[-1].state.context;
}

static void frames_resumed(Frame *bottom, Frame *top, bool is_foreign)
{
    if (is_foreign) {
        bottom->state.context = contexts.count ? (Context *)contexts.first->items : new_context(NULL, 0, false);
        for (Frame *frame = bottom + 1; frame <= top; frame++) {
            frame->state = frame[-1].state;
            if (!is_marker(frame))
                frame_opened(frame, false);
        }
    }
    current = top->state.context;
}

/* As find_slot for the current context, in few registers. False if the slot is empty. */
IN_LINE bool find_callee(uint64_t function, const Slot **slot)
{
    uint64_t key = key_of(current, function);
    SETTLED(key);
    for (*slot = slot_at(key); RARELY((*slot)->key != key); ++*slot) {
        IN_ORDER();
        if (!(*slot)->key)
            return false;
        IN_ORDER();
    }
    return true;
}

/* What this does before it gives up, the slow path does again or does not see. */
INLAY_CONDITION(try_entering, uint64_t sp, uint64_t function, uint64_t executed)
{
    charge(executed);
    IN_ORDER();
    Frame *frame = next_frame(sp);
    if (!frame)
        return true;
    frame->sp = sp;
    frame->function = (uint32_t)function;
    IN_ORDER();
    const Slot *slot;
    if (!find_callee(function, &slot))
        return true;
    current = frame->state.context = slot->context;
    current->calls++;
    top_frame = frame;
    return false;
}

INLAY_PROBE(enter, uint64_t sp, uint32_t function, uint64_t executed, uint64_t pc)
{
    frames_will_change(executed);
    enter_function(sp, function, pc);
}

INLAY_CONDITION(try_leaving, uint64_t sp, uint64_t executed)
{
    charge(executed + 1);
    IN_ORDER();
    if (RARELY(top_frame->sp != sp))
        return true;
    top_frame = below_run(top_frame);
    current = top_frame->state.context;
    return false;
}

INLAY_CONDITION(try_coming_back, uint64_t sp, uint32_t function, uint64_t executed)
{
    charge(executed);
    IN_ORDER();
    Frame *frame = frame_come_back_to(sp, function);
    if (!frame)
        return true;
    top_frame = frame;
    current = frame->state.context;
    return false;
}

INLAY_PROBE(leave, uint64_t sp, uint64_t executed)
{
    frames_will_change(executed + 1);
    leave_function(sp);
}

static inline void charge_stub(Context *stub, uint64_t instructions, uint64_t calls)
{
    stub->instructions += instructions;
    stub->calls += calls;
    charged += instructions;
}

INLAY_CONDITION(try_passing_stub, uint64_t function, uint64_t instructions)
{
    const Slot *slot;
    if (!find_callee(function, &slot))
        return true;
    charge_stub(slot->context, instructions, 1);
    return false;
}

INLAY_PROBE(pass_stub, uint32_t function, uint64_t instructions, uint64_t calls)
{
    if (!running)
        take_leap();
    charge_stub(callee_context(current, function), instructions, calls);
}

INLAY_ON(thread_end, void)
{
    if (is_timed && running)
        charge_time();
    Context *last = current;
    forget_frames();
    current = last;
    free_slots(slots);
    slots = &no_slot;
    slot_mask = slot_count = 0;
}

/* Time is read on the slow paths only, so a timed run takes no other. */
static void watch_entry(InlayBlock block, InlayValue function)
{
    InlayValue sp = inlay_stack_level(), executed = inlay_executed();
    InlayPoint point = inlay_on_arrival(block);
    inlay_call(is_timed ? point : inlay_if(point, try_entering, sp, function, executed), enter, sp, function, executed,
               inlay_pc(inlay_instruction(block, 0)));
}

static void watch_return(InlayInstruction instruction)
{
    InlayValue sp = inlay_stack_level(), executed = inlay_executed();
    InlayPoint point = inlay_on_taken(instruction);
    inlay_call(is_timed ? point : inlay_if(point, try_leaving, sp, executed), leave, sp, executed);
}

static InlayPoint watch_comeback(InlayPoint point, InlayValue function)
{
    return inlay_if(point, try_coming_back, inlay_stack_level(), function, inlay_executed());
}

static void watch_stub(InlayBlock block, InlayValue function)
{
    InlayValue instructions = inlay_constant(inlay_instruction_count(block));
    bool is_call = inlay_block_arrivals(block) & INLAY_BY_CALL;
    InlayPoint point = inlay_before(last_instruction(block));
    inlay_call(is_call ? inlay_if(point, try_passing_stub, function, instructions) : point, pass_stub, function,
               instructions, inlay_constant(is_call));
}

static void instrument_function(InlayFunction function)
{
    watch_frames(
        (FrameWatch){inlay_executed(), watch_entry, watch_return, watch_stub, is_timed ? NULL : watch_comeback},
        function);
}

static void configure(void)
{
    is_timed = inlay_option_flag("time");
    INLAY_SET(is_timed);
}

static void start(void)
{
    inlay_metric("instructions", INLAY_SUM);
    inlay_metric("calls", INLAY_SUM);
}

/* An instruction can be charged just before it runs, and a thread can be cut off in between. */
static uint64_t at_least_zero(uint64_t count)
{
    return (int64_t)count < 0 ? 0 : count;
}

static void add_tree(InlayThread *thread)
{
    KeptWalk walk = walk_kept(thread, INLAY_OF_THREAD(thread, contexts), sizeof(Context));
    InlayContext *known = calloc(walk.left + 1, sizeof *known);
    if (!known) {
        inlay_fail("no memory for %zu calling contexts", walk.left);
        return;
    }
    InlayMetric instructions = inlay_metric("instructions", INLAY_SUM), calls = inlay_metric("calls", INLAY_SUM);
    const Context *context,
        *last = walk.left ? inlay_kept(thread, *INLAY_OF_THREAD(thread, current), sizeof *last) : NULL;
    for (size_t i = 0; (context = next_kept(&walk)); i++) {
        const Context *caller = inlay_kept(thread, context->caller, sizeof *caller);
        if (!caller || caller->number >= i)
            continue;
        known[i] = inlay_context(thread, known[caller->number], (InlayPlace){.module = INLAY_NOWHERE},
                                 inlay_find_site(thread, context->function)->place);
        uint64_t rest = context == last ? thread->executed - *INLAY_OF_THREAD(thread, charged) : 0;
        inlay_add_in_context(instructions, known[i], at_least_zero(context->instructions + rest));
        inlay_add_in_context(calls, known[i], context->calls);
        if (is_timed)
            inlay_add_in_context(inlay_metric("nanoseconds", INLAY_SUM), known[i],
                                 inlay_nanoseconds(thread, context->ticks));
    }
    free(known);
}

INLAY_TOOL(calls, .summary = "build the calling-context tree, with self and inclusive instructions",
           .options = (const InlayOption[]){{"time", NULL, "also measure the time in each context"}, {0}},
           .counts_instructions = true, .configure = configure, .function = instrument_function, .start = start,
           .thread_end = add_tree);
