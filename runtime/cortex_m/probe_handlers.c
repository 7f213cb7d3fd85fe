/* probe_handlers.c: follow exceptions, for the tool's events and for the values that one script leaves to the next.
 *
 * A handler is seen to start at its door. Its return is an ordinary instruction, and its link register and frame are
 * the firmware's to read, so its end shows only when other code runs a script. That may be another task than the one
 * that was interrupted. Captured values are needed only within their block, so a task's are those that were put aside
 * with the nearest stack pointer.
 *
 * A scheduler switches tasks by returning with the process stack pointer at another exception frame. So a suspended
 * task is known by its frame's address, and the outermost handler's last script shows which goes on. */
#include "runtime/probe/probe.h"

enum { EXCEPTION_MASK = 0x1ff, STATUS_IN_FRAME = 7, MOST_SUSPENDED = 64, SAME_STACK = 256 };
enum { SELECTS_PROCESS_STACK = 2, TASK_ON_MAIN_STACK = 1 };

typedef struct Suspended {
    struct Suspended *next;
    uint32_t exception;
    uintptr_t stack;
    uint64_t captured[];
} Suspended;

static uint16_t running_exception(void)
{
    uint32_t number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return (uint16_t)number;
}

/* In a task, probes have moved it to their own stack. */
static uintptr_t process_stack_in_handler(void)
{
    uintptr_t pointer;
    __asm__ volatile("mrs %0, psp" : "=r"(pointer));
    return pointer;
}

static bool is_on_process_stack(void)
{
    uint32_t control;
    __asm__ volatile("mrs %0, control" : "=r"(control));
    return control & SELECTS_PROCESS_STACK;
}

static uintptr_t waiting_task(const Private *private)
{
    return private->uses_process_stack ? private->process_stack : TASK_ON_MAIN_STACK;
}

static size_t captured_size(void)
{
    return inlay_places.captured_count * sizeof(uint64_t);
}

/* How many handlers are running while that one is; 0 if it is not among them. */
static uint16_t depth_of(const Private *private, uint32_t exception)
{
    uint16_t depth = private->depth;
    while (depth && private->active[depth - 1] != exception)
        depth--;
    return depth;
}

static bool is_active(const Private *private, uint32_t exception)
{
    return !exception || depth_of(private, exception);
}

static void end_handlers_above(Private *private, uint32_t exception)
{
    bool returns_to_task = private->depth && !exception;
    for (uint16_t depth = depth_of(private, exception); private->depth > depth; private->depth--)
        if (inlay_on_signal_return)
            inlay_on_signal_return(0);
    if (returns_to_task && waiting_task(private) != private->left_task && inlay_on_task_switch)
        inlay_on_task_switch(private->left_task, waiting_task(private));
}

static void forget(Suspended **link)
{
    Suspended *old = *link;
    *link = old->next;
    inlay_free(old);
}

/* A task that is deleted never asks for its values, so the oldest go. */
static void suspend_owner(Private *private)
{
    const ProbeScratch *scratch = &this_thread()->scratch;
    Suspended *latest = inlay_allocate(sizeof *latest + captured_size()), **link = &private->suspended;
    *latest = (Suspended){private->suspended, private->owner, private->owner_stack};
    memcpy(latest->captured, scratch->captured, captured_size());
    private->suspended = latest;
    for (size_t i = 0; *link && i < MOST_SUSPENDED; i++)
        link = &(*link)->next;
    if (*link)
        forget(link);
}

/* A new task has none, and must not take those of another. */
static void resume(Private *private, uint32_t exception, uintptr_t stack)
{
    Suspended **nearest = NULL;
    uintptr_t least = UINTPTR_MAX;
    for (Suspended **link = &private->suspended; *link; link = &(*link)->next) {
        uintptr_t distance = (*link)->stack > stack ? (*link)->stack - stack : stack - (*link)->stack;
        if ((*link)->exception == exception && distance < least) {
            nearest = link;
            least = distance;
        }
    }
    if (!nearest)
        return;
    memcpy(this_thread()->scratch.captured, (*nearest)->captured, captured_size());
    if (exception || least < SAME_STACK)
        forget(nearest);
}

static void begin_handler(Private *private, uint16_t exception)
{
    if (private->has_owner && captured_size() && is_active(private, private->owner))
        suspend_owner(private);
    private->has_owner = false;
    if (private->depth == MOST_NESTED_HANDLERS)
        return;
    if (!private->depth) {
        private->process_stack = process_stack_in_handler();
        private->left_task = waiting_task(private);
    }
    private->active[private->depth++] = exception;
    if (inlay_on_signal)
        inlay_on_signal(exception, 0);
}

/* The interrupted handler may not have come to its own door yet. A task can start with a handler's link register. */
void inlay_start_handler(const void *frame)
{
    Private *private = this_private();
    if (!running_exception())
        return;
    uint32_t interrupted = ((const uint32_t *)frame)[STATUS_IN_FRAME] & EXCEPTION_MASK;
    if (!interrupted)
        this_private()->uses_process_stack = (uintptr_t)frame == process_stack_in_handler();
    if (is_active(private, interrupted))
        end_handlers_above(private, interrupted);
    begin_handler(private, running_exception());
}

/* A handler that runs in RAM has no door. */
void inlay_follow_handlers(void)
{
    Private *private = this_private();
    uint16_t exception = running_exception();
    uintptr_t stack = (uintptr_t)this_thread()->scratch.saved[STACK_POINTER];
    if (!exception)
        this_private()->uses_process_stack = is_on_process_stack();
    else if (depth_of(private, exception) == 1)
        this_private()->process_stack = process_stack_in_handler();
    if (!private->has_owner || private->owner != exception) {
        if (is_active(private, exception))
            end_handlers_above(private, exception);
        else
            begin_handler(private, exception);
        resume(private, exception, stack);
    }
    private->has_owner = true;
    private->owner = exception;
    private->owner_stack = stack;
}
