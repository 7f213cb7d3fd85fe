/* signals.c: know the frame of a signal, and have its handler return to the runtime. */
#include "runtime/x86_64/signals.h"

#include "runtime/linux/process.h"
#include "runtime/linux/signals.h"

extern const char inlay_signal_return[] __attribute__((visibility("hidden")));

enum { RETURN_MARK_SIZE = 7, USER_CODE_SEGMENT = 0x33 };

static bool is_fresh_frame(const SignalFrame *frame)
{
    enum { FARTHEST_VECTOR_STATE = 1024 };
    return frame->context.segments[0] == USER_CODE_SEGMENT && !frame->context.link &&
           frame->context.vector_state - (uintptr_t)&frame->info < FARTHEST_VECTOR_STATE &&
           !same_bytes((const void *)frame->return_address, inlay_signal_return, RETURN_MARK_SIZE);
}

static Interruption interruption_of(SignalContext *context)
{
    return (Interruption){context, &context->rip, &context->note};
}

typedef struct {
    SignalFrame *frame;
    int number;
    uintptr_t handler, flags;
} Arrival;

/* Its frame is NULL if it has been reset, and so cannot come again. */
static Arrival arrival_of(SignalFrame *frame, uintptr_t number)
{
    uintptr_t action[4] = {0};
    SYSTEM(SYS_rt_sigaction, number, 0, action, sizeof(uint64_t));
    return (Arrival){action[0] > (uintptr_t)SIG_IGN ? frame : NULL, (int)number, action[0], action[1]};
}

/* The signal whose handler the context was about to run, if the runtime has not seen it yet. */
static Arrival arrival_under(const SignalContext *context)
{
    enum { DEEPEST_ENTRY = 512 };
    const Saved *saved = (const Saved *)context->rbx;
    bool is_saved = context->rbx - context->rsp < DEEPEST_ENTRY && is_readable(&saved->rdx) && may_be_handler(saved);
    SignalFrame *frame = (SignalFrame *)((is_saved ? saved->rdx : context->rdx) - offsetof(SignalFrame, context));
    bool is_passed = context->rdx - context->rsp < DEEPEST_ENTRY && context->rsi == (uintptr_t)&frame->info;
    return (is_saved || is_passed) && is_readable(&frame->info) && is_fresh_frame(frame)
               ? arrival_of(frame, is_saved ? saved->rdi : context->rdi)
               : (Arrival){0};
}

static void send_again(const Arrival *arrival)
{
    long process = SYSTEM(SYS_getpid), thread = SYSTEM(SYS_gettid);
    if (arrival->flags & SA_SIGINFO)
        SYSTEM(SYS_rt_tgsigqueueinfo, process, thread, arrival->number, &arrival->frame->info);
    else
        SYSTEM(SYS_tgkill, process, thread, arrival->number);
}

static void note_mask(SignalContext *context, uint64_t mask)
{
    context->seal = HAS_HANDLER_MASK;
    context->handler_mask = mask;
}

/* The kernel can stack several signals before any handler has run. If the first broke into probes, those must end
 * before the last one's handler starts. So the later signals are taken back, and sent again. */
static void yield_to_first_signal(SignalFrame *frame, int number)
{
    enum { MOST_STACKED = 16 };
    Arrival stacked[MOST_STACKED], under = arrival_under(&frame->context);
    if (!under.frame || !(stacked[0] = arrival_of(frame, (uintptr_t)number)).frame)
        return;
    size_t last = 0;
    for (; under.frame && last + 1 < MOST_STACKED; under = arrival_under(&under.frame->context))
        stacked[++last] = under;
    Arrival first = stacked[last];
    if (!is_in_probes(first.frame->context.rip, find_module))
        return;
    for (size_t i = last; i--;)
        send_again(&stacked[i]);
    SignalContext *second = &stacked[last - 1].frame->context;
    note_mask(&first.frame->context, second->mask);
    step_out_of_probes(first.frame, first.number, first.handler, find_module);
    __asm__ volatile("mov %0, %%rsp\nsyscall" : : "r"(second), "a"(SYS_rt_sigreturn) : "memory");
}

void on_signal_entry(SignalFrame *frame, int number, uintptr_t door, uint64_t mask)
{
    if (!is_fresh_frame(frame))
        return;
    if (inlay_descriptor.probes) {
        yield_to_first_signal(frame, number);
        note_mask(&frame->context, mask);
    }
    enter_handler(frame, interruption_of(&frame->context), number, door, frame->return_address);
    frame->return_address = (uintptr_t)inlay_signal_return;
    frame->context.seal = 0;
}

uintptr_t on_signal_return(SignalContext *context)
{
    return leave_handler(interruption_of(context));
}
