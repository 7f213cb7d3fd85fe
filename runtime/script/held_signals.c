/* held_signals.c: keep signal handlers out of the middle of a script.
 *
 * A handler runs probes too, on the same variables, stack and buffer. So a signal that finds its thread in a script has
 * its frame put aside, and the thread goes on with every signal blocked. At the script's end the frame is built again,
 * as if the signal had only just come. */
#include "runtime/probe/probe.h"

static void run_and_serve(const void *script)
{
    ProbeThread *thread = this_thread();
    if (script)
        inlay_run_script(script);
    if (thread->cursor >= __atomic_load_n(&thread->limit, __ATOMIC_RELAXED))
        inlay_serve(NULL);
}

/* Signals are blocked where one could not be held back. Its frame would have the probes' floating-point registers, or
 * the kernel would put it over a running handler's, taking the alternate stack to be unused. */
void inlay_stop(const void *script)
{
    ProbeThread *thread = this_thread();
    bool uses_vectors = inlay_header.traits & PROBES_USE_VECTORS;
    bool blocks = uses_vectors ||
                  (uintptr_t)thread->scratch.saved[STACK_POINTER] - thread->alternate_start < thread->alternate_size;
    uint64_t mask = blocks ? block_signals() : 0;
    __atomic_store_n(&this_private()->is_in_script, true, __ATOMIC_RELAXED);
    (uses_vectors ? inlay_call_keeping_vectors : inlay_call_on_stack)(script, run_and_serve, thread->scratch.stack);
    __atomic_store_n(&this_private()->is_in_script, false, __ATOMIC_RELAXED);
    if (blocks)
        restore_signals(mask);
}

static _Noreturn void go_back(SignalFrame *frame, uint64_t mask)
{
    set_mask(frame, mask);
    inlay_sigreturn(frame_start(frame), sigreturn_number(frame));
}

/* The kernel can stack a second signal before the first one's door has held it. That one is taken back. */
static _Noreturn void send_again(SignalFrame *frame, int number)
{
    long pid = SYSTEM(SYS_getpid), tid = SYSTEM(SYS_gettid);
    uint64_t mask = mask_of(frame) | UINT64_C(1) << (number - 1);
    const int32_t *info = info_of(frame);
    block_signals();
    if (!info || *info != number || SYSTEM(SYS_rt_tgsigqueueinfo, pid, tid, number, info) < 0)
        SYSTEM(SYS_tgkill, pid, tid, number);
    go_back(frame, mask);
}

/* A `handler` of 0 says that the signal did not itself break into probes. Returns if its handler can run now,
 * with the PC in the copy: after the call if the script is over, and within the call if the stack has no room for it.
 */
void inlay_hold_signal(SignalFrame *frame, int number, uintptr_t handler)
{
    enum { SHORTEST_CALL = 2 };
    SignalContext *context = context_of(frame);
    HeldSignal *held = &this_private()->held;
    if (!handler && this_private()->is_in_script)
        send_again(frame, number);
    if (!handler)
        return;
    if (context->pc >= (uintptr_t)inlay_leaving && context->pc < (uintptr_t)inlay_left) {
        context->pc = this_thread()->scratch.back;
        return;
    }
    if (number == SIGSEGV && plain_address(context->pc) == (uintptr_t)inlay_trying_stack) {
        context->pc = this_thread()->scratch.back - SHORTEST_CALL;
        return;
    }
    held->mask = block_signals();
    held->size = frame_size(frame);
    if (held->size > sizeof held->frame)
        give_up("there is no room to keep a signal in");
    held->number = number;
    held->handler = handler;
    held->address = frame_start(frame);
    held->frame_offset = (uintptr_t)frame - held->address;
    memcpy(held->frame, (const void *)held->address, held->size);
    this_thread()->limit = 0;
    go_back(frame, UINT64_MAX);
}

static stack_t alternate_stack(void)
{
    stack_t stack = {0};
    SYSTEM(SYS_sigaltstack, 0, &stack);
    return stack;
}

static bool is_on(stack_t stack, uintptr_t address)
{
    return address - (uintptr_t)stack.ss_sp - 1 < stack.ss_size;
}

/* The handler's door finds the thread on its way back to the copy, and takes the registers from the scratch. A
 * sigreturn sets the handler's own, and its mask, in one step. */
_Noreturn void inlay_deliver_signal(const Served *served)
{
    enum { LEFT_ALONE = 128, ALIGNMENT = 64 };
    (void)served;
    HeldSignal *held = &this_private()->held;
    const ProbeScratch *scratch = &this_thread()->scratch;
    uintptr_t top = (uintptr_t)scratch->saved[STACK_POINTER], address = held->address;
    stack_t alternate = alternate_stack();
    if (!is_on(alternate, address) || is_on(alternate, top))
        address +=
            (top - LEFT_ALONE - held->size - address) & -(uintptr_t)ALIGNMENT; /* it stays as aligned as it was */
    SignalFrame *frame = (SignalFrame *)((char *)memcpy((void *)address, held->frame, held->size) + held->frame_offset);
    SignalFrame *start = (SignalFrame *)(held->frame + held->frame_offset);
    follow_move(frame, held->address);
    follow_move(start, held->address);
    context_of(frame)->pc = scratch->back;
    context_of(start)->pc = held->handler;
    prepare_handler(context_of(start)->registers, frame, held->number);
    held->number = 0;
    this_private()->is_in_script = false;
    go_back(start, held->mask);
}

void inlay_note_stack(const SignalContext *context, bool is_leaving)
{
    (void)context, (void)is_leaving;
    stack_t stack = alternate_stack();
    this_thread()->alternate_start = (uintptr_t)stack.ss_sp;
    this_thread()->alternate_size = stack.ss_size;
}
