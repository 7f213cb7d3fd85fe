/* probing.c: a signal has come while the copy was calling the runtime for a script. If the script is over, the rest is
 * done here; otherwise the probes' runtime holds the signal back. */
#include "runtime/probes.h"

#include "abi/script.h"

#ifndef REGISTER_IN
#define REGISTER_IN(context, number) ((context)->registers[number])
#endif

static void hold_signal(SignalFrame *frame, int number, uintptr_t handler)
{
    ((void (*)(SignalFrame *, int, uintptr_t))loaded_probes()->hold_signal)(frame, number, handler);
}

static uint32_t state_at(uintptr_t address, const ModuleDescriptor *module)
{
    return module && is_in_copy(module, address) ? spot_in_copy(module, address).state : 0;
}

void step_out_of_probes(SignalFrame *frame, int number, uintptr_t handler, const ModuleDescriptor *(*find)(uintptr_t))
{
    SignalContext *context = context_of(frame);
    bool is_in_runtime = context->pc >= (uintptr_t)loaded_probes() && context->pc < loaded_probes()->code_end;
    bool is_calling = (state_at(context->pc, find(context->pc)) & (WAY_IN_PROBES | SCRIPT_TAIL)) == WAY_IN_PROBES;
    hold_signal(frame, number, is_in_runtime || is_calling ? handler : 0);
    const ModuleDescriptor *module = find(context->pc);
    if (!(state_at(context->pc, module) & WAY_IN_PROBES))
        return;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        REGISTER_IN(context, i) = (uintptr_t)window_word(PROBE_SAVED + i * sizeof(uint64_t));
    set_flags(context, (uintptr_t)window_word(PROBE_FLAGS));
    context->pc = span_in_copy(module, plain_address(context->pc)).end | (context->pc & CODE_MODE_MASK);
}
