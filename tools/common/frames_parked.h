/* frames_parked.h: shadow stacks, and the process's store of those that no thread is running. Part of frames.h.
 *
 * A suspended coroutine is known only by where its real stack is, so a parked stack is filed under the stack pointer
 * that it had, rounded. Nothing says when a coroutine has ended: its stack stays until another is filed in its place,
 * so the store grows with the memory that the program uses for stacks, and not with time. */
#ifndef INLAY_TOOLS_FRAMES_PARKED_H
#define INLAY_TOOLS_FRAMES_PARKED_H

#include <inlay/tool.h>
#include <string.h>

typedef struct {
    uint64_t sp;       /* on entry; a function that was jumped to shares it with the one below */
    uint32_t function; /* the id of the site at its start, or a marker */
    FrameState state;
} Frame;

/* A marker has a stack pointer of 0, so that no probe takes its usual path while one is on top. */
enum { MARKER_OF_SIGNAL = 1, MARKER_OF_LEAP };

#define MOST_PUSHED 32
#define BOTTOM_SP UINT64_MAX
#define UNKNOWN_SP (UINT64_MAX - 1) /* of a function whose entry was not seen */

enum {
    LONGEST_RUN = 8,  /* of frames that share a stack pointer; a stack starts with such a run of empty ones */
    NEAR_FRAMES = 64, /* how far down a search goes if it may well find nothing */
    STACK_GAP = 8192, /* frames this far apart may be on different real stacks */
    GRANULE = 512,    /* no two real stacks are closer */
    FIRST_CAPACITY = 32,
};

typedef struct {
    Frame *frames;
    Frame *top; /* a running stack's is in `top_frame` instead */
    size_t capacity;
    uint64_t floor;   /* the stack pointer of a call from the top frame into unobserved code, or 0 */
    uint64_t owner;   /* the thread to which the frames' states belong, or 0 */
    uint64_t keys[2]; /* under which it is filed, or 0 */
    bool is_bequest;  /* a copy, for a child of fork */
} Stack;

static InlayLock parked_lock;
static InlayMap parked;

static Frame *bottom_of(const Stack *stack)
{
    return stack->frames + LONGEST_RUN - 1;
}

static bool is_marker(const Frame *frame)
{
    return frame->sp == 0;
}

/* An empty stack, with room for more than `room` frames. */
static Stack *new_stack(size_t room)
{
    Stack *stack = inlay_allocate(sizeof *stack);
    stack->capacity = room + FIRST_CAPACITY;
    stack->frames = inlay_allocate(stack->capacity * sizeof(Frame));
    for (size_t i = 0; i < LONGEST_RUN; i++)
        stack->frames[i].sp = BOTTOM_SP;
    stack->top = bottom_of(stack);
    return stack;
}

static Stack *stack_of_frames(const Frame *first, const Frame *last)
{
    size_t count = (size_t)(last + 1 - first);
    Stack *stack = new_stack(count);
    memcpy(stack->top + 1, first, count * sizeof *first);
    stack->top += count;
    return stack;
}

static void free_stack(Stack *stack)
{
    inlay_free(stack->frames);
    inlay_free(stack);
}

/* The last frame near the top, and not below `lowest`, whose callee seems to be on another real stack; or NULL. */
static Frame *find_gap(Frame *top, const Frame *lowest)
{
    for (Frame *frame = top - 1; frame >= lowest && frame > top - NEAR_FRAMES; frame--)
        if (!is_marker(frame) && !is_marker(frame + 1) && frame->sp < UNKNOWN_SP &&
            frame->sp - frame[1].sp >= STACK_GAP)
            return frame;
    return NULL;
}

/* The innermost of the top `reach` frames in which the stack pointer can be `sp`: it lies between that frame's and its
 * callee's. A `function` of 0 stands for any. */
static Frame *find_frame(const Stack *stack, uint64_t sp, uint32_t function, size_t reach)
{
    /* Where arguments are pushed, those of a setjmp can reach lower than the frame of a later call. */
    uint64_t pushed = function && sizeof(void *) < sizeof(uint64_t) ? MOST_PUSHED : 0;
    uint64_t floor = stack->floor, inner_sp = floor;
    for (Frame *frame = stack->top; frame > bottom_of(stack) && reach--; frame--) {
        if (is_marker(frame))
            continue;
        if (frame->sp != inner_sp)
            floor = inner_sp < frame->sp ? inner_sp : 0;
        inner_sp = frame->sp;
        if (floor <= sp + pushed && sp <= frame->sp && (!function || frame->function == function))
            return frame;
    }
    return NULL;
}

/* These three need the lock. */

static Stack *filed_under(uint64_t key)
{
    const uint64_t *entry = inlay_map_find(&parked, key);
    return entry ? (Stack *)(uintptr_t)*entry : NULL;
}

static void file_under(Stack *stack, uint64_t *key, uint64_t sp)
{
    uint64_t *entry = inlay_map_at(&parked, sp / GRANULE);
    Stack *displaced = (Stack *)(uintptr_t)*entry;
    if (displaced == stack)
        return;
    *entry = (uintptr_t)stack;
    *key = sp / GRANULE;
    if (!displaced)
        return;
    displaced->keys[displaced->keys[1] == *key] = 0;
    if (!displaced->keys[0] && !displaced->keys[1])
        free_stack(displaced);
}

static void withdraw(Stack *stack)
{
    for (size_t i = 0; i < 2; i++) {
        if (stack->keys[i])
            inlay_map_remove(&parked, stack->keys[i]);
        stack->keys[i] = 0;
    }
}

/* A coroutine may call its scheduler on another real stack, as Go's do, so it is filed under both. */
static void park(Stack *stack)
{
    const Frame *gap = find_gap(stack->top, bottom_of(stack));
    inlay_lock(&parked_lock);
    file_under(stack, &stack->keys[0], stack->floor ? stack->floor : stack->top->sp);
    if (gap)
        file_under(stack, &stack->keys[1], gap->sp);
    inlay_unlock(&parked_lock);
}

/* Takes out the nearest stack in which `function` can go on at `sp`; or NULL. */
static Stack *unpark(uint64_t sp, uint32_t function, bool takes_bequests)
{
    Stack *found = NULL;
    inlay_lock(&parked_lock);
    for (int64_t i = 0; parked.count && !found && i <= 2 * STACK_GAP / GRANULE; i++) {
        Stack *stack = filed_under((sp - sizeof(void *)) / GRANULE + (uint64_t)(i % 2 ? -(i + 1) / 2 : i / 2));
        if (stack && (takes_bequests || !stack->is_bequest) && find_frame(stack, sp, function, NEAR_FRAMES))
            found = stack;
    }
    if (found) {
        withdraw(found);
        found->is_bequest = false;
    }
    inlay_unlock(&parked_lock);
    return found;
}

/* Follows the frames that were in `size` bytes at `from` to their new place. False if there are none. */
static bool shift_frames(Stack *stack, uint64_t to, uint64_t from, uint64_t size)
{
    bool has_any = false;
    for (Frame *frame = stack->top; frame > bottom_of(stack); frame--) {
        if (frame->sp + sizeof frame->sp - from < size) {
            frame->sp += to - from;
            has_any = true;
        }
    }
    return has_any;
}

static void shift_parked(uint64_t to, uint64_t from, uint64_t size)
{
    inlay_lock(&parked_lock);
    Stack *stack = filed_under((from - sizeof from) / GRANULE);
    bool is_moved = stack && shift_frames(stack, to, from, size);
    if (is_moved)
        withdraw(stack);
    inlay_unlock(&parked_lock);
    if (is_moved)
        park(stack);
}

/* A thread that held the lock is not in the child, and may have left the store in pieces. */
INLAY_ON(fork, void)
{
    if (parked_lock.state)
        parked = (InlayMap){0};
    parked_lock = (InlayLock){0};
}

#endif
