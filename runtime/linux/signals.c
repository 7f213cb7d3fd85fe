/* signals.c: show a signal handler the original program's state, and take it back into the copy afterwards.
 *
 * A handler is known at its door by the arguments that the kernel gives it, so sigaction needs no hook. The thread
 * is recorded as having left its block there and then, since the handler may never return. */
#include "runtime/linux/signals.h"

#include "runtime/linux/process.h"

static void tell_probes(ProbeEvent event, uintptr_t a, uintptr_t b, uintptr_t c)
{
    if (!the_process()->probes_identity)
        return;
    uint64_t mask = block_signals();
    notify_probes(event, a, b, c);
    restore_signals(mask);
}

/* A call that is made in place has been counted, so a thread that is about to make one goes back to the copy. */
static void step_back_from_call(const ModuleDescriptor *module, uintptr_t *pc)
{
    Spot spot = is_in_code(module, *pc) ? spot_for_original(module, *pc, WAY_IN_PLACE) : (Spot){0};
    if (spot.state == WAY_IN_PLACE)
        *pc = spot.copy;
}

void enter_handler(SignalFrame *frame, Interruption signal, int number, uintptr_t door, uintptr_t restorer)
{
    SignalNote *note = signal.note;
    if (the_process()->probes_identity)
        step_out_of_probes(frame, number, door, find_module);
    note->restorer = restorer;
    const ModuleDescriptor *module = find_module(*signal.pc);
    if (module)
        step_back_from_call(module, signal.pc);
    note->module = module && is_in_copy(module, *signal.pc) ? module : NULL;
    if (note->module) {
        show_original(frame, number, module, NULL);
        record_cut(module, &note->interrupted, 1);
    }
    note->shown_address = *signal.pc;
    tell_probes(PROBES_SIGNAL, (uintptr_t)number, plain_address(*signal.pc), (uintptr_t)signal.context);
}

bool diverts_threads(void)
{
    return the_process()->diverts_threads;
}

static uintptr_t repeat_instruction(const ModuleDescriptor *module, const Spot *interrupted)
{
    Spot spot = spot_for_original(module, interrupted->original, way_to_repeat(interrupted));
    if (!spot.copy || spot.state == WAY_ENTRY)
        return enter_spot(module, &spot);
    record_cut(module, &spot, -1);
    return spot.copy;
}

static uintptr_t enter_any_copy(uintptr_t address)
{
    const ModuleDescriptor *module = find_module(address);
    return module && is_in_code(module, address) ? enter_copy(module, address) : address;
}

uintptr_t leave_handler(Interruption signal)
{
    const SignalNote *note = signal.note;
    const Spot *spot = &note->interrupted;
    tell_probes(PROBES_SIGNAL_RETURN, plain_address(*signal.pc), (uintptr_t)signal.context, 0);
    if (*signal.pc != note->shown_address) {
        the_process()->diverts_threads = true;
        *signal.pc = enter_any_copy(*signal.pc);
    } else if (note->module && (spot->state & (WAY_MIDWAY | WAY_OPAQUE)) == WAY_MIDWAY) {
        *signal.pc = repeat_instruction(note->module, spot);
    } else if (note->module) {
        record_cut(note->module, spot, -1);
        *signal.pc = spot->copy;
    }
    return enter_any_copy(note->restorer);
}
