/* signals.c: show a signal handler the original program's state, and take it back into the copy afterwards.
 *
 * A handler is known at its door by the arguments that the kernel gives it, so sigaction needs no hook. The thread
 * is recorded as having left its block there and then, since the handler may never return. */
#include "runtime/x86_64/signals.h"

#include "runtime/linux/process.h"

extern const char inlay_signal_return[] __attribute__((visibility("hidden")));

enum { RETURN_MARK_SIZE = 7, USER_CODE_SEGMENT = 0x33 };

static bool is_fresh_frame(const SignalFrame *frame)
{
    enum { FARTHEST_VECTOR_STATE = 1024 };
    return frame->context.segments[0] == USER_CODE_SEGMENT && !frame->context.link &&
           frame->context.vector_state - (uintptr_t)&frame->info < FARTHEST_VECTOR_STATE &&
           !same_bytes((const void *)frame->return_address, inlay_signal_return, RETURN_MARK_SIZE);
}

static void tell_probes(ProbeEvent event, uintptr_t a, uintptr_t b, uintptr_t c)
{
    if (!the_process()->probes_identity)
        return;
    uint64_t mask = block_signals();
    notify_probes(event, a, b, c);
    restore_signals(mask);
}

void on_signal_entry(SignalFrame *frame, int number, uintptr_t door)
{
    SignalContext *context = &frame->context;
    if (!is_fresh_frame(frame))
        return;
    if (the_process()->probes_identity)
        step_out_of_probes(frame, number, door, find_module);
    context->restorer = frame->return_address;
    frame->return_address = (uintptr_t)inlay_signal_return;
    const ModuleDescriptor *module = find_module(context->rip);
    context->module = module && is_in_copy(module, context->rip) ? module : NULL;
    if (context->module) {
        show_original(frame, number, module, NULL);
        record_cut(module, &context->interrupted, 1);
    }
    context->shown_address = context->rip;
    tell_probes(PROBES_SIGNAL, (uint64_t)number, context->rip, (uintptr_t)context);
}

static uintptr_t enter_any_copy(uintptr_t address)
{
    const ModuleDescriptor *module = find_module(address);
    return module && is_in_code(module, address) ? enter_copy(module, address, WAY_ENTRY) : address;
}

uintptr_t on_signal_return(SignalContext *context)
{
    const Spot *spot = &context->interrupted;
    tell_probes(PROBES_SIGNAL_RETURN, context->rip, (uintptr_t)context, 0);
    if (context->rip != context->shown_address) {
        context->rip = enter_any_copy(context->rip);
    } else if (context->module && (spot->state & (WAY_MIDWAY | WAY_OPAQUE)) == WAY_MIDWAY) {
        context->rip = enter_copy(context->module, spot->original, way_to_repeat(spot));
    } else if (context->module) {
        record_cut(context->module, spot, -1);
        context->rip = spot->copy;
    }
    return enter_any_copy(context->restorer);
}
