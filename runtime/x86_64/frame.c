/* frame.c: the registers in a signal's frame, and moving the frame as the kernel would have placed it. */
#include "runtime/x86_64/context.h"

#include "abi/x86_64.h"

#include <linux/signal.h>

enum { LEGACY_SIZE = 512, SOFTWARE_BYTES = 464, HAS_SIZE = 0x46505853, VECTOR_ALIGNMENT = 64 };

uintptr_t *register_in(SignalContext *context, unsigned number)
{
    uintptr_t *const low[] = {&context->rax, &context->rcx, &context->rdx, &context->rbx,
                              &context->rsp, &context->rbp, &context->rsi, &context->rdi};
    return number < 8 ? low[number] : &context->r8_to_r15[number - 8];
}

bool is_fault(const SignalFrame *frame, int number)
{
    return frame->info.code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
                                    number == SIGTRAP || number == SIGSYS);
}

bool has_extended_state(uintptr_t vector_state)
{
    return *(const uint32_t *)(vector_state + SOFTWARE_BYTES) == HAS_SIZE;
}

/* A frame ends with the vector state, which gives its own size in bytes that the processor leaves to software. */
size_t size_of_frame(const SignalFrame *frame)
{
    uintptr_t state = frame->context.vector_state;
    return state + (has_extended_state(state) ? ((const uint32_t *)(state + SOFTWARE_BYTES))[1] : LEGACY_SIZE) -
           (uintptr_t)frame;
}

bool is_on_alternate_stack(const SignalContext *context, uintptr_t address)
{
    return address - context->stack[STACK_BASE] - 1 < context->stack[STACK_LENGTH];
}

SignalFrame *move_frame(const SignalFrame *kept, uintptr_t address, size_t size, uintptr_t top)
{
    uintptr_t head = kept->context.vector_state - address;
    if (!is_on_alternate_stack(&kept->context, address) || is_on_alternate_stack(&kept->context, top))
        address = ((top - X86_RED_ZONE - (size - head)) & ~(uintptr_t)(VECTOR_ALIGNMENT - 1)) - head;
    SignalFrame *frame = memcpy((void *)address, kept, size);
    frame->context.vector_state = address + head;
    return frame;
}

void disarm_alternate_stack(SignalContext *context)
{
    if (context->stack[STACK_FLAGS] & SS_AUTODISARM)
        context->stack[STACK_FLAGS] = SS_DISABLE;
}
