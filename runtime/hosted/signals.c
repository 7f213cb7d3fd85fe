/* signals.c: stand between the kernel and the program's signal handlers.
 *
 * The kernel builds the frame as it would natively, and the runtime turns the registers in it into the original ones
 * and goes to the handler's copy. When the handler makes the sigreturn call, they are turned back. */
#include "runtime/hosted/hosted.h"

#include <asm/signal.h>

enum { TRAP_FLAG = 0x100, DIRECTION_FLAG = 0x400, RESUME_FLAG = 0x10000 };

#define SEAL UINT64_C(0x6c616573796c6e69)

static uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* A signal that is put off is sent again, which needs its siginfo. */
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

static bool is_fault(const SignalFrame *frame, int number)
{
    return frame->info.code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
                                    number == SIGTRAP || number == SIGSYS);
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

static void put_off(Control *control, SignalFrame *frame, int number)
{
    uint64_t bit = signal_bit(number);
    SYSTEM(SYS_rt_sigprocmask, SIG_BLOCK, &bit, 0, sizeof bit);
    if (control->actions[number].flags & SA_RESETHAND)
        install(number, &control->actions[number], 0, sizeof bit);
    SYSTEM(SYS_rt_tgsigqueueinfo, SYSTEM(SYS_getpid), SYSTEM(SYS_gettid), number, &frame->info);
    frame->context.mask |= bit;
    __atomic_fetch_or(&control->deferred, bit, __ATOMIC_RELAXED);
}

/* The thread was on its way out of the runtime, so it is taken to be out. */
static void finish_leaving(Control *control, SignalContext *context, int number)
{
    const SignalAction *action = &control->actions[number];
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        *register_in(context, i) = control->registers[i];
    context->rip = control->next;
    context->mask &= ~control->deferred;
    __atomic_fetch_and(&control->deferred, ~(action->mask | (action->flags & SA_NODEFER ? 0 : signal_bit(number))),
                       __ATOMIC_RELAXED);
}

static void leave_copy(Control *control, SignalFrame *frame, int number)
{
    SignalContext *context = &frame->context;
    const Unit *unit = unit_of_copy(context->rip);
    context->module = unit ? &unit->descriptor : NULL;
    if (unit) {
        show_original(frame, number, context->module, control->registers);
        if (!record_cut(control, unit, &context->interrupted, 1, false)) {
            hold_signals(control);
            record_cut(control, unit, &context->interrupted, 1, true);
        }
    }
    context->shown_address = context->rip;
    context->seal = SEAL ^ (uintptr_t)context->module ^ context->rip;
}

uintptr_t on_signal(SignalFrame *frame, int number)
{
    SignalContext *context = &frame->context;
    Control *control = find_control();
    if (!control)
        return the_process()->actions[number].handler;
    if (context->rip >= (uintptr_t)inlay_leaving && context->rip < (uintptr_t)inlay_left) {
        finish_leaving(control, context, number);
    } else if (context->rip >= (uintptr_t)inlay_start && context->rip < (uintptr_t)inlay_runtime_end &&
               !is_fault(frame, number)) {
        put_off(control, frame, number);
        return 0;
    }
    if (control->is_native) {
        if (context->rip != control->native_from) {
            SYSTEM(SYS_rt_sigprocmask, SIG_UNBLOCK, &control->deferred, 0, sizeof control->deferred);
            control->deferred = 0;
            return control->actions[number].handler;
        }
        hold_signals(control);
        set_native(control, false, 0);
    }
    leave_copy(control, frame, number);
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        control->registers[i] = *register_in(context, i);
    control->registers[RAX] = 0;
    control->registers[RDI] = (uintptr_t)number;
    control->registers[RSI] = (uintptr_t)&frame->info;
    control->registers[RDX] = (uintptr_t)context;
    control->registers[RSP] = (uintptr_t)frame;
    control->flags = context->flags & ~(uintptr_t)(TRAP_FLAG | DIRECTION_FLAG | RESUME_FLAG);
    inlay_go_to(control->actions[number].handler);
}

/* Where a thread goes on when its handler has left the program counter alone; 0 to look that address up. */
static uintptr_t resume_in_place(Control *control, const SignalContext *context)
{
    const Unit *unit = (const Unit *)context->module;
    Spot spot = context->interrupted;
    if (!unit || (!(spot.state & WAY_OPAQUE) && unit->is_dormant))
        return 0;
    if ((spot.state & (WAY_MIDWAY | WAY_OPAQUE)) == WAY_MIDWAY)
        spot = spot.state & WAY_SIDE ? spot_for_original(context->module, spot.original, false) : (Spot){0};
    record_cut(control, unit, &spot, -1, true);
    return spot.copy;
}

_Noreturn void return_from_signal(Control *control)
{
    SignalContext *context = (SignalContext *)control->registers[RSP];
    if (is_readable(context) && is_readable(&context->mask)) {
        bool is_unchanged = context->rip == context->shown_address &&
                            context->seal == (SEAL ^ (uintptr_t)context->module ^ context->rip);
        uintptr_t next = is_unchanged ? resume_in_place(control, context) : 0;
        if (!next)
            next = unit_of_copy(context->rip) ? context->rip : enter(control, context->rip);
        context->rip = next;
    }
    control->deferred = 0;
    inlay_sigreturn(context);
}
