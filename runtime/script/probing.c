/* probing.c: a signal has come while the copy was calling the runtime for a script. If the script is over, the rest is
 * done here. If the stack has overflowed, the call is undone. Otherwise the probes' runtime holds the signal back. */
#include "runtime/probes.h"

#include "abi/script.h"

#ifndef REGISTER_IN
#define REGISTER_IN(context, number) ((context)->registers[number])
#endif
/* For a machine that takes two instructions to push. */
#ifndef LOWERED_BEFORE_PUSH
#define LOWERED_BEFORE_PUSH 0
#define CODE_BEFORE_PUSH 0
#endif

static uint32_t state_at(uintptr_t address, const ModuleDescriptor *module)
{
    return module && is_in_copy(module, address) ? spot_in_copy(module, address).state : 0;
}

static uintptr_t with_mode_of(uintptr_t address, uintptr_t pointer)
{
    return address | (pointer & CODE_MODE_MASK);
}

/* False unless the thread is at the call's first store, which has not been made. */
static bool undo_push(SignalContext *context, const ModuleDescriptor *module)
{
    uintptr_t start = with_mode_of(span_in_copy(module, plain_address(context->pc)).start, context->pc);
    if (context->pc != start + CODE_BEFORE_PUSH)
        return false;
    REGISTER_IN(context, STACK_POINTER) += LOWERED_BEFORE_PUSH;
    context->pc = start;
    return true;
}

void step_out_of_probes(SignalFrame *frame, int number, uintptr_t handler, const ModuleDescriptor *(*find)(uintptr_t))
{
    SignalContext *context = context_of(frame);
    bool is_in_runtime = context->pc >= (uintptr_t)loaded_probes() && context->pc < loaded_probes()->code_end;
    bool is_calling = (state_at(context->pc, find(context->pc)) & (WAY_IN_PROBES | SCRIPT_TAIL)) == WAY_IN_PROBES;
    if (is_calling && number == SIGSEGV && undo_push(context, find(context->pc)))
        return;
    hold_signal(frame, number, is_in_runtime || is_calling ? handler : 0);
    const ModuleDescriptor *module = find(context->pc);
    if (!(state_at(context->pc, module) & WAY_IN_PROBES))
        return;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        REGISTER_IN(context, i) = (uintptr_t)window_word(PROBE_SAVED + i * sizeof(uint64_t));
    set_flags(context, (uintptr_t)window_word(PROBE_FLAGS));
    CopySpan span = span_in_copy(module, plain_address(context->pc));
    context->pc = with_mode_of(span.state & SCRIPT_TAIL ? span.end : span.start, context->pc);
}
