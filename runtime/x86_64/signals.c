/* signals.c: know the frame of a signal, and have its handler return to the runtime. */
#include "runtime/x86_64/signals.h"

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

void on_signal_entry(SignalFrame *frame, int number, uintptr_t door)
{
    if (!is_fresh_frame(frame))
        return;
    enter_handler(frame, interruption_of(&frame->context), number, door, frame->return_address);
    frame->return_address = (uintptr_t)inlay_signal_return;
}

uintptr_t on_signal_return(SignalContext *context)
{
    return leave_handler(interruption_of(context));
}
