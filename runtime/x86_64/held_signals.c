/* held_signals.c: keep signal handlers out of the middle of probes.
 *
 * A handler runs probes too, on the same variables, stack and buffer. So a signal that finds its thread in probes has
 * its frame put aside, and the thread goes on with every signal blocked. All probes end by comparing with the buffer's
 * limit, which is now 0, and so ask for service. There the frame is built again, as if the signal had only just come.
 */
#include "runtime/probe/probe.h"

/* Returns only if the thread was already on its way back to the copy, where the context is then put. */
void inlay_hold_signal(SignalFrame *frame, int number, uintptr_t handler)
{
    SignalContext *context = &frame->context;
    if (context->rip >= (uintptr_t)inlay_leaving && context->rip < (uintptr_t)inlay_left) {
        context->rip = this_thread()->scratch.back;
        return;
    }
    uint64_t mask = block_signals();
    HeldSignal *held = &this_private()->held;
    held->size = size_of_frame(frame);
    if (held->size > sizeof held->frame)
        give_up("there is no room to keep a signal in");
    held->number = number;
    held->handler = handler;
    held->address = (uintptr_t)frame;
    held->mask = context->seal == HAS_HANDLER_MASK ? context->handler_mask : mask;
    context->seal = 0;
    memcpy(held->frame, frame, held->size);
    this_thread()->limit = 0;
    context->mask = UINT64_MAX;
    inlay_sigreturn(context);
}

/* The probes may have been using these when the signal came. The program's are in the registers again now. */
static void refresh_vector_state(uintptr_t state)
{
    enum { PRESENT_PARTS = 512, X87_AND_SSE = 3, LEGACY_SIZE = 416 };
    _Alignas(16) uint8_t now[PRESENT_PARTS];
    __asm__ volatile("fxsave64 %0" : "=m"(now));
    memcpy((void *)state, now, LEGACY_SIZE);
    if (has_extended_state(state))
        *(uint64_t *)(state + PRESENT_PARTS) |= X87_AND_SSE;
}

/* A sigreturn sets the registers, the mask and fresh vector state in one step, as the kernel's own delivery does. */
_Noreturn void inlay_deliver_signal(const Served *served)
{
    const ProbeScratch *scratch = &this_thread()->scratch;
    HeldSignal *held = &this_private()->held;
    const Served now = *served; /* on the alternate stack, it lies where the frame goes */
    SignalFrame *frame = move_frame((const SignalFrame *)held->frame, held->address, held->size, scratch->saved[RSP]);
    SignalContext *context = &frame->context;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        *register_in(context, i) = now.registers[i];
    context->rsp = scratch->saved[RSP];
    context->rip = scratch->back;
    context->flags = now.flags;
    if (inlay_header.traits & PROBES_USE_VECTORS)
        refresh_vector_state(context->vector_state);

    SignalContext start = *context;
    start.rip = held->handler;
    start.rsp = (uintptr_t)frame;
    start.rax = start.vector_state = 0;
    start.rdi = (uintptr_t)held->number;
    start.rsi = (uintptr_t)&frame->info;
    start.rdx = (uintptr_t)context;
    start.flags = handler_flags(start.flags);
    start.mask = held->mask;
    disarm_alternate_stack(&start);
    held->number = 0;
    inlay_sigreturn(&start);
}

void inlay_note_stack(const SignalContext *context, bool is_leaving)
{
    bool is_there = is_on_alternate_stack(context, is_leaving ? context->rsp : (uintptr_t)context);
    this_thread()->alternate_start = context->stack[STACK_BASE];
    this_thread()->alternate_size = is_there ? context->stack[STACK_LENGTH] : 0;
}
