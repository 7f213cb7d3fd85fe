/* frames.h: a shadow stack, with a frame for each call in progress. This is its part inside the program.
 *
 * Calls and returns need not pair up, so each frame notes the stack pointer on entry, and the shadow stack is checked
 * wherever control arrives in a function. Usually an entry is at or below the top frame, a return matches it, and an
 * arrival is in its function. Those cases run in line, and the code here sorts out the rest:
 *
 *     longjmp, exceptions    control arrives in an outer frame, and those above it are dropped
 *     tail calls, cold parts the new frame shares its stack pointer with the one below, and both end together
 *     signals                a marker separates the handler's frames, which can be on any real stack
 *     coroutines             each has a shadow stack of its own, which any thread can resume (frames_parked.h)
 *     tasks in firmware      likewise, but the runtime tells which one goes on
 *     unobserved code        frames that it ended are dropped at the next arrival
 *
 * A tool defines the type FrameState, includes frames_watch.h, and defines the four hooks below. */
#ifndef INLAY_TOOLS_FRAMES_H
#define INLAY_TOOLS_FRAMES_H

#include "frames_parked.h"
#include "lookup.h"

/* Before the frames change, other than in enter_function and leave_function; see FrameWatch for the clock. */
static void frames_will_change(uint64_t clock);
/* A frame is new, and its state is still a copy of its caller's. */
static void frame_opened(Frame *frame, bool is_at_start);
/* These frames, which were on top, have ended or been suspended. There may be none, or markers among them. */
static void frames_closed(Frame *first, Frame *last);
/* The thread goes on with another stack. If that is foreign, its states are new or another thread's. */
static void frames_resumed(Frame *bottom, Frame *top, bool is_foreign);

/* A jump whose meaning shows only at the next arrival. */
typedef enum {
    LEAP_TO_IMPORT,   /* a tail call, perhaps into unobserved code */
    LEAP_TO_SWITCHER, /* a call of an import that changes stacks, perhaps unobserved */
    LEAP_TO_STACK,    /* a jump or a return with a stack pointer that does not fit */
} LeapKind;

typedef struct {
    LeapKind kind;
    uint64_t sp, target;
} Leap;

enum { RETURN_ADDRESS_SIZE = sizeof(void *) };

static Frame no_frame;
static uint64_t thread_count;

INLAY_PER_THREAD Frame *top_frame = &no_frame;
INLAY_PER_THREAD Frame *last_frame; /* for which there is room */
INLAY_PER_THREAD Stack *running;
INLAY_PER_THREAD uint64_t thread_serial;
INLAY_PER_THREAD Leap leap; /* while its marker is on top */

/* These keep the compiler from loading early or working a value out late, either of which takes more registers. */
#define SETTLED(value) __asm__ volatile("" : "+r"(value) : : "memory")
#define IN_ORDER() __asm__ volatile("" ::: "memory")

/* The usual path of an entry: where the new frame goes, or NULL. After a long run of tail calls, it is the top one. */
static inline Frame *next_frame(uint64_t sp)
{
    Frame *frame = top_frame;
    if (RARELY(sp > frame->sp) || RARELY(frame == last_frame))
        return NULL;
    if (!RARELY(frame[1 - LONGEST_RUN].sp == sp))
        frame++;
    if (!frame)
        __builtin_unreachable();
    return frame;
}

/* The frame below all those that end with this one. */
static inline Frame *below_run(Frame *frame)
{
    uint64_t sp = frame->sp;
    do
        frame--;
    while (RARELY(frame->sp == sp));
    return frame;
}

/* The usual path just after a call: the frame that is to be on top now that the callee's have ended, or NULL. */
static inline Frame *frame_come_back_to(uint64_t sp, uint32_t function)
{
    Frame *frame = top_frame;
    sp -= RETURN_ADDRESS_SIZE;
    if (!RARELY(frame->sp != sp))
        for (frame--; RARELY(frame->sp == sp);)
            frame--;
    return RARELY(frame->function != function) || RARELY(frame->sp < sp) ? NULL : frame;
}

static void run_stack(Stack *stack)
{
    running = stack;
    top_frame = stack->top;
    last_frame = stack->frames + stack->capacity - 1;
}

/* The running stack, brought up to date. */
static Stack *running_stack(void)
{
    running->top = top_frame;
    return running;
}

static void take_up(Stack *stack)
{
    run_stack(stack);
    frames_resumed(bottom_of(stack), stack->top, stack->owner != thread_serial);
    stack->owner = thread_serial;
}

static void switch_to(Stack *stack)
{
    if (running) {
        frames_closed(bottom_of(running) + 1, top_frame);
        if (top_frame->sp >= UNKNOWN_SP && !running->floor)
            free_stack(running);
        else
            park(running_stack());
    } else {
        thread_serial = __atomic_add_fetch(&thread_count, 1, __ATOMIC_RELAXED);
    }
    take_up(stack);
}

static Frame *push_frame(uint64_t sp, uint32_t function)
{
    if (top_frame == last_frame) {
        Frame *old = running->frames;
        running->frames = inlay_allocate(2 * running->capacity * sizeof *old);
        memcpy(running->frames, old, running->capacity * sizeof *old);
        running->top = running->frames + running->capacity - 1;
        running->capacity *= 2;
        run_stack(running);
        inlay_free(old);
    }
    top_frame[1] = (Frame){sp, function, top_frame->state};
    return ++top_frame;
}

static void open_frame(uint64_t sp, uint32_t function, bool is_at_start)
{
    if (top_frame[1 - LONGEST_RUN].sp == sp) {
        frames_closed(top_frame, top_frame);
        top_frame->function = function;
    } else {
        push_frame(sp, function);
    }
    frame_opened(top_frame, is_at_start);
}

/* Frames on another real stack may be a coroutine that was started with a call, and is only suspended. */
static void drop_above(Frame *frame)
{
    Frame *gap = find_gap(top_frame, frame);
    frames_closed(frame + 1, top_frame);
    if (gap && !is_marker(top_frame))
        park(stack_of_frames(gap + 1, top_frame));
    top_frame = frame;
}

/* Every slow path starts here. True if a leap has just been made. */
static bool take_leap(void)
{
    if (!running)
        switch_to(new_stack(0));
    bool has_leapt = top_frame->function == MARKER_OF_LEAP;
    top_frame -= has_leapt;
    running->floor = has_leapt && leap.kind != LEAP_TO_STACK ? leap.sp : 0;
    return has_leapt;
}

static void make_leap(LeapKind kind, uint64_t sp, uint64_t target)
{
    take_leap();
    leap = (Leap){kind, sp, target};
    push_frame(0, MARKER_OF_LEAP);
}

/* Whether the stack pointer is too far from the top frame's for a jump to be a tail call or a trampoline's. */
static inline bool is_elsewhere(uint64_t sp)
{
    return sp - top_frame->sp + GRANULE > 2 * GRANULE;
}

static void enter_after_leap(uint64_t sp, uint64_t pc)
{
    if (leap.kind == LEAP_TO_STACK ? sp == leap.sp && is_elsewhere(sp)
                                   : leap.kind == LEAP_TO_SWITCHER && pc != leap.target)
        switch_to(new_stack(0));
    else if (leap.kind == LEAP_TO_IMPORT && pc != leap.target)
        drop_above(below_run(top_frame));
}

/* An entry above the top frame ends those just below it. Any that are far away are on another real stack. */
static void drop_overtaken(uint64_t sp)
{
    Frame *outermost = NULL;
    for (Frame *frame = top_frame; frame > bottom_of(running) && frame > top_frame - NEAR_FRAMES; frame--) {
        if (frame->sp < sp && sp - frame->sp < STACK_GAP)
            outermost = frame;
        else if (outermost || is_marker(frame))
            break;
    }
    if (outermost)
        drop_above(outermost - 1);
}

/* The slow path of an entry. */
static void enter_function(uint64_t sp, uint32_t function, uint64_t pc)
{
    if (take_leap())
        enter_after_leap(sp, pc);
    if (sp > top_frame->sp)
        drop_overtaken(sp);
    open_frame(sp, function, true);
}

/* The frame near the top that a return with this stack pointer ends; or NULL. */
static Frame *find_returning(uint64_t sp)
{
    for (Frame *frame = top_frame; running && frame > bottom_of(running) && frame > top_frame - NEAR_FRAMES; frame--)
        if (frame->sp == sp)
            return frame;
    return NULL;
}

/* The slow path of a return. */
static void leave_function(uint64_t sp)
{
    take_leap();
    Frame *frame = top_frame->sp == sp || top_frame->sp == UNKNOWN_SP ? top_frame : find_returning(sp);
    if (frame)
        drop_above(below_run(frame));
    else
        make_leap(LEAP_TO_STACK, sp + sizeof(void *), 0);
}

/* A jump leads back to a function that it came from, or else into a new part of the frame that holds `sp`. */
static void jump_within_stack(uint64_t sp, uint32_t function, bool is_at_start)
{
    Frame *holder = find_frame(running_stack(), sp, 0, SIZE_MAX);
    if (!holder)
        holder = top_frame;
    /* A part that was taken for a function has a frame at `sp` itself. */
    const Frame *end = holder == bottom_of(running) ? holder : below_run(holder);
    if (holder->sp == sp && end > bottom_of(running) && !is_marker(end))
        end = below_run((Frame *)end);
    for (Frame *frame = holder; frame > end; frame--) {
        if (frame->function == function && !is_at_start) {
            drop_above(frame);
            return;
        }
    }
    drop_above(holder);
    open_frame(sp <= holder->sp && holder->sp != BOTTOM_SP ? holder->sp : UNKNOWN_SP, function, is_at_start);
}

/* With a link register, a caller need not move the stack pointer, and a scheduler's handler often does not. Its
 * callee's return has then been taken to end it too, but its frame is still there above the top. */
static bool resume_frameless(uint64_t sp, uint32_t function)
{
    uint64_t entry_sp = sp - RETURN_ADDRESS_SIZE;
    Frame *frame = top_frame + (top_frame->sp != entry_sp);
    while (frame <= last_frame && frame->sp == entry_sp && frame->function != function)
        frame++;
    if (frame > last_frame || frame->sp != entry_sp)
        return false;
    while (top_frame < frame)
        frame_opened(push_frame(entry_sp, top_frame[1].function), false);
    return true;
}

/* A frame whose entry was not seen would fit any stack, so it comes after those that are parked. */
static void resume_frame(uint64_t sp, uint32_t function, bool may_have_switched)
{
    Frame *frame = find_frame(running_stack(), sp, function, NEAR_FRAMES);
    if (!frame && !may_have_switched && resume_frameless(sp, function))
        return;
    if (!frame || frame->sp == UNKNOWN_SP) {
        Stack *stack = unpark(sp, function, top_frame == bottom_of(running));
        if (stack)
            switch_to(stack);
        frame = find_frame(running_stack(), sp, function, SIZE_MAX);
    }
    if (frame) {
        drop_above(frame);
        return;
    }
    /* Hand-written and generated code can come to a function unnoticed, and call from there. */
    frame = may_have_switched ? NULL : find_frame(running_stack(), sp, 0, NEAR_FRAMES);
    if (frame && frame->sp - sp < GRANULE) {
        jump_within_stack(sp, function, false);
        return;
    }
    if (top_frame != bottom_of(running))
        switch_to(new_stack(0));
    open_frame(UNKNOWN_SP, function, false);
}

INLAY_CONDITION(is_not_on_top, uint32_t function)
{
    return top_frame->function != function;
}

INLAY_CONDITION(is_not_back_on_top, uint64_t sp, uint32_t function)
{
    const Frame *top = top_frame;
    return RARELY(top->function != function) || sp > top->sp;
}

/* Besides INLAY_BY_*: the block starts a part of a function. */
enum { ARRIVES_AT_START = 16 };

INLAY_PROBE(arrive, uint64_t sp, uint32_t function, unsigned arrivals, uint64_t clock)
{
    frames_will_change(clock);
    bool may_have_switched = take_leap() && leap.kind != LEAP_TO_IMPORT;
    if (arrivals & INLAY_BY_EXCEPTION || (arrivals & INLAY_BY_JUMP && !may_have_switched))
        jump_within_stack(sp, function, arrivals & ARRIVES_AT_START);
    else
        resume_frame(sp, function, may_have_switched);
}

INLAY_CONDITION(is_tail_call, uint64_t sp)
{
    return top_frame->sp == sp || top_frame->function == MARKER_OF_LEAP;
}

/* One stub can lead to another, as in lazy binding. */
INLAY_PROBE(leap_to_import, uint64_t sp, uint64_t target, uint64_t clock)
{
    frames_will_change(clock);
    if (top_frame->function == MARKER_OF_LEAP)
        leap.target = target;
    else
        make_leap(LEAP_TO_IMPORT, sp, target);
}

INLAY_PROBE(leap_to_switcher, uint64_t sp, uint64_t target)
{
    make_leap(LEAP_TO_SWITCHER, sp, target);
}

INLAY_CONDITION(jumps_elsewhere, uint64_t sp)
{
    return is_elsewhere(sp);
}

INLAY_PROBE(leap_to_stack, uint64_t sp)
{
    make_leap(LEAP_TO_STACK, sp, 0);
}

/* A function that calls only helpers need not move the stack pointer, so a helper would seem to be its tail call. For
 * the time of the call, its frames are noted a byte higher. */
INLAY_PROBE(move_caller, uint64_t sp, bool is_back)
{
    uint64_t from = sp - RETURN_ADDRESS_SIZE + is_back;
    for (Frame *frame = top_frame; running && frame->sp <= from; frame--)
        if (frame->sp == from)
            frame->sp = is_back ? from - 1 : from + 1;
}

/* A child starts with no frames, and finds this copy at its first arrival. */
INLAY_PROBE(bequeath_frames, uint64_t sp)
{
    take_leap();
    Stack *copy = stack_of_frames(bottom_of(running) + 1, top_frame);
    copy->floor = sp - sizeof(void *);
    copy->is_bequest = true;
    park(copy);
}

INLAY_PROBE(move_frames, uint64_t to, uint64_t from, uint64_t size)
{
    take_leap();
    if (!shift_frames(running_stack(), to, from, size))
        shift_parked(to, from, size);
}

/* For the system call that ends a handler, which counts as the last instruction above the marker. */
INLAY_PROBE(end_handler, uint64_t clock)
{
    frames_will_change(clock + 1);
}

INLAY_ON(signal, int number, uint64_t pc)
{
    (void)number, (void)pc;
    if (!running)
        switch_to(new_stack(0));
    push_frame(0, MARKER_OF_SIGNAL);
}

INLAY_ON(signal_return, uint64_t pc)
{
    (void)pc;
    for (Frame *frame = top_frame; running && frame > bottom_of(running); frame--) {
        if (frame->function == MARKER_OF_SIGNAL) {
            frames_closed(frame, top_frame);
            top_frame = frame - 1;
            return;
        }
    }
}

/* A stack that is still filed under `from` is that of a task which has been deleted. */
INLAY_ON(task_switch, uint64_t from, uint64_t to)
{
    static InlayMap tasks;
    if (!running)
        return;
    frames_closed(bottom_of(running) + 1, top_frame);
    uint64_t *left = inlay_map_at(&tasks, from);
    if (*left)
        free_stack((Stack *)(uintptr_t)*left);
    *left = (uintptr_t)running_stack();
    const uint64_t *known = inlay_map_find(&tasks, to);
    take_up(known ? (Stack *)(uintptr_t)*known : new_stack(0));
    inlay_map_remove(&tasks, to);
}

/* For the end of a thread. If more of its code runs, it starts afresh. */
static void forget_frames(void)
{
    if (!running)
        return;
    frames_closed(bottom_of(running) + 1, top_frame);
    free_stack(running);
    running = NULL;
    top_frame = &no_frame;
}

#endif
