/* signals.c: stand between the kernel and the program's signal handlers.
 *
 * The kernel builds the frame as it would natively, and the runtime turns the registers in it into the original ones
 * and goes to the handler's copy. When the handler makes the sigreturn call, they are turned back.
 *
 * A signal that finds the thread in the runtime keeps its frame until the thread leaves. It is not sent again, for it
 * would then lose its turn in the queue, or find the queue full. */
#include "runtime/hosted/hosted.h"

#include <linux/signal.h>

#define SEAL UINT64_C(0x6c616573796c6e69)

/* The kernel fills in the siginfo only on request, and the runtime must know a fault from a signal that was sent. */
static long install(int number, const SignalAction *action, uintptr_t old, uintptr_t mask_size)
{
    SignalAction real = *action;
    if (real.handler > (uintptr_t)SIG_IGN)
        real = (SignalAction){(uintptr_t)inlay_signal, real.flags | SA_SIGINFO, real.restorer, real.mask};
    return SYSTEM(SYS_rt_sigaction, number, &real, old, mask_size);
}

long set_signal_action(Control *control)
{
    const uintptr_t *r = control->registers;
    int number = (int)r[RDI];
    const SignalAction *wanted = (const SignalAction *)r[RSI];
    SignalAction *old = (SignalAction *)r[RDX];
    if (number < 1 || number >= SIGNALS || (wanted && (!is_readable(wanted) || !is_readable(&wanted->mask))))
        return pass_system_call(control);
    lock();
    SignalAction *kept = &control->actions[number], before = *kept, after = wanted ? *wanted : before;
    if (after.handler > (uintptr_t)SIG_IGN)
        *kept = after;
    long result = wanted ? install(number, &after, r[RDX], r[R10]) : pass_system_call(control);
    if (result == -EINVAL)
        *kept = before;
    else /* the old handler stays, for a signal that another thread has just taken */
        kept->flags = after.flags;
    unlock();
    if (result == 0 && old && old->handler == (uintptr_t)inlay_signal)
        old->handler = before.handler;
    if (result == 0 && old && before.handler && !(before.flags & SA_SIGINFO))
        old->flags &= ~(uintptr_t)SA_SIGINFO;
    return result;
}

/* A native thread may have a %gs of its own, or its creator's. */
static Control *find_control(void)
{
    if (!the_process()->has_native_threads)
        return this_control();
    Control *control = control_in(get_window());
    return is_readable(&control->self) && control->self == control && control->tid == SYSTEM(SYS_gettid) ? control
                                                                                                         : NULL;
}

/* The runtime goes on as a handler would start: with fresh vector state, and perhaps no alternate stack. */
static void put_off(Control *control, SignalFrame *frame, int number)
{
    enum { ROOM = 4 * PAGE };
    SignalContext *context = &frame->context;
    uint64_t mask = block_signals();
    if (!control->put_off)
        control->handler_mask = mask;
    size_t size = size_of_frame(frame);
    PutOff *kept = control->thread->spares;
    kept = kept ? kept : (PutOff *)map_aside(ROOM, PROT_READ | PROT_WRITE);
    if (!kept || offsetof(PutOff, frame) + size > ROOM)
        give_up("there is no memory to keep a signal in");
    control->thread->spares = kept->next;
    kept->next = control->put_off;
    kept->address = (uintptr_t)frame;
    kept->size = size;
    kept->number = number;
    memcpy(&kept->frame, frame, size);
    control->put_off = kept;

    context->mask = UINT64_MAX;
    context->vector_state = 0;
    disarm_alternate_stack(context);
    if (context->rip > (uintptr_t)inlay_exec && context->rip <= (uintptr_t)inlay_exec_call)
        context->rip = (uintptr_t)inlay_exec;
}

/* The thread was on its way out of the runtime, so it is taken to be out. */
static void finish_leaving(const Control *control, SignalContext *context)
{
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        *register_in(context, i) = control->registers[i];
    context->rip = control->next;
    context->flags = control->flags;
}

static void leave_copy(Control *control, SignalFrame *frame, int number)
{
    SignalContext *context = &frame->context;
    const Unit *unit = unit_of_copy(context->rip);
    context->note.module = unit ? &unit->descriptor : NULL;
    if (unit) {
        show_original(frame, number, context->note.module, control->registers);
        if (!record_cut(control, unit, &context->note.interrupted, 1, false)) {
            hold_signals(control);
            record_cut(control, unit, &context->note.interrupted, 1, true);
        }
    }
    context->note.shown_address = context->rip;
    context->seal = SEAL ^ (uintptr_t)context->note.module ^ context->rip;
}

static _Noreturn void run_handler(Control *control, SignalFrame *frame, int number)
{
    SignalContext *context = &frame->context;
    if (control->is_native && context->rip == control->native_from) {
        hold_signals(control);
        set_native(control, false, 0);
    }
    if (!control->is_native)
        leave_copy(control, frame, number);
    if (!control->is_native && has_probes()) {
        hold_signals(control);
        notify_probes(PROBES_SIGNAL, (uint64_t)number, context->rip, (uintptr_t)context);
    }
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        control->registers[i] = *register_in(context, i);
    control->registers[RAX] = 0;
    control->registers[RDI] = (uintptr_t)number;
    control->registers[RSI] = (uintptr_t)&frame->info;
    control->registers[RDX] = (uintptr_t)context;
    control->registers[RSP] = (uintptr_t)frame;
    control->flags = handler_flags(context->flags);
    control->next = control->actions[number].handler;
    if (control->is_native)
        inlay_resume();
    inlay_go_to(control->next);
}

static const ModuleDescriptor *module_of_copy(uintptr_t address)
{
    return (const ModuleDescriptor *)unit_of_copy(address);
}

uintptr_t on_signal(SignalFrame *frame, int number)
{
    SignalContext *context = &frame->context;
    Control *control = find_control();
    if (!control)
        return the_process()->actions[number].handler;
    if (context->rip >= (uintptr_t)inlay_leaving && context->rip < (uintptr_t)inlay_left) {
        finish_leaving(control, context);
        control->deferred = 0;
    } else if (context->rip >= (uintptr_t)inlay_start && context->rip < (uintptr_t)inlay_runtime_end &&
               !is_fault(frame, number)) {
        put_off(control, frame, number);
        return 0;
    }
    if (has_probes())
        step_out_of_probes(frame, number, (uintptr_t)inlay_signal, module_of_copy);
    run_handler(control, frame, number);
}

_Noreturn void deliver_put_off(void)
{
    Control *control = this_control();
    PutOff *kept = control->put_off;
    SignalFrame *frame = move_frame(&kept->frame, kept->address, kept->size, control->registers[RSP]);
    finish_leaving(control, &frame->context);
    control->put_off = kept->next;
    kept->next = control->thread->spares;
    control->thread->spares = kept;
    control->deferred = ~control->handler_mask;
    run_handler(control, frame, kept->number);
}

/* Where a thread goes on when its handler has left the program counter alone; 0 to look that address up. */
static uintptr_t resume_in_place(Control *control, const SignalContext *context)
{
    const Unit *unit = (const Unit *)context->note.module;
    Spot spot = context->note.interrupted;
    if (!unit || (!(spot.state & WAY_OPAQUE) && unit->is_dormant))
        return 0;
    if ((spot.state & (WAY_MIDWAY | WAY_OPAQUE)) == WAY_MIDWAY)
        spot = spot.state & WAY_SIDE ? spot_for_original(context->note.module, spot.original, way_to_repeat(&spot))
                                     : (Spot){0};
    record_cut(control, unit, &spot, -1, true);
    return spot.copy;
}

_Noreturn void return_from_signal(Control *control)
{
    SignalContext *context = (SignalContext *)control->registers[RSP];
    if (is_readable(context) && is_readable(&context->mask)) {
        if (has_probes())
            notify_probes(PROBES_SIGNAL_RETURN, context->rip, (uintptr_t)context, 0);
        bool is_unchanged = context->rip == context->note.shown_address &&
                            context->seal == (SEAL ^ (uintptr_t)context->note.module ^ context->rip);
        if (!is_unchanged)
            the_process()->diverts_threads = true;
        uintptr_t next = is_unchanged ? resume_in_place(control, context) : 0;
        if (!next)
            next = unit_of_copy(context->rip) ? context->rip : enter(control, context->rip);
        context->rip = next;
    }
    control->deferred = 0;
    inlay_sigreturn(context);
}
