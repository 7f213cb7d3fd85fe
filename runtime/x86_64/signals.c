/* signals.c: show a signal handler the original program's state, and take it back into the copy afterwards.
 *
 * A handler is known at its door by the arguments that the kernel gives it, so sigaction needs no hook. The thread
 * is recorded as having left its block there and then, since the handler may never return. */
#include "runtime/x86_64/signals.h"

#include "abi/x86_64.h"
#include "machine.h"

#include <asm/signal.h>

extern const char inlay_signal_return[] __attribute__((visibility("hidden")));

enum { RETURN_MARK_SIZE = 7, USER_CODE_SEGMENT = 0x33, LOW_FLAGS = 0xd5, OVERFLOW_FLAG = 0x800 };

static uintptr_t *register_in(SignalContext *context, unsigned number)
{
    uintptr_t *const low[] = {&context->rax, &context->rcx, &context->rdx, &context->rbx,
                              &context->rsp, &context->rbp, &context->rsi, &context->rdi};
    return number < 8 ? low[number] : &context->r8_to_r15[number - 8];
}

static void make_pending_count(const ModuleDescriptor *module, uintptr_t instruction)
{
    const uint8_t *operand = (const uint8_t *)instruction + X86_COUNT_OPERAND;
    bool is_relative = *operand == X86_RELATIVE_OPERAND;
    int32_t field;
    __builtin_memcpy(&field, operand + (is_relative ? 1 : 2), sizeof field);
    uintptr_t counter = (uintptr_t)field + (is_relative ? (uintptr_t)operand + 1 + sizeof field : 0);
    if (module->flags & MODULE_OWNS_WINDOW)
        __atomic_fetch_add((uint64_t *)counter, 1, __ATOMIC_RELAXED);
    else
        __asm__ volatile("incq %%gs:(%0)" : : "r"(counter) : "memory", "cc");
}

static void undo_borrowing(SignalContext *context, const Spot *spot)
{
    uint32_t state = spot->state;
    context->rsp += (state & X86_WAY_PUSHED ? 8U : 0) + (state & X86_WAY_CALLED ? 8U : 0);
    if (state & X86_WAY_FLAGS)
        context->flags = (context->flags & ~(uintptr_t)(LOW_FLAGS | OVERFLOW_FLAG)) | (context->rax >> 8 & LOW_FLAGS) |
                         (context->rax & 1 ? OVERFLOW_FLAG : 0);
    if (state & X86_WAY_RCX)
        context->rcx = *(const uintptr_t *)(context->rsp + (uintptr_t)X86_SLOT_RCX);
    if (state & X86_WAY_RAX)
        context->rax = *(const uintptr_t *)(context->rsp + (uintptr_t)X86_SLOT_RAX);
    if (state & X86_WAY_LOWERED)
        context->rsp += X86_RED_ZONE;
    if (state & X86_WAY_HOLDS_PC)
        *register_in(context, state >> X86_WAY_REGISTER_SHIFT) = spot->original;
    context->rip = spot->original;
}

static bool is_fresh_frame(const SignalFrame *frame)
{
    enum { FARTHEST_VECTOR_STATE = 1024 };
    return frame->context.segments[0] == USER_CODE_SEGMENT && !frame->context.link &&
           frame->context.vector_state - (uintptr_t)&frame->info < FARTHEST_VECTOR_STATE &&
           !same_bytes((const void *)frame->return_address, inlay_signal_return, RETURN_MARK_SIZE);
}

void on_signal_entry(SignalFrame *frame, int number)
{
    SignalContext *context = &frame->context;
    if (!is_fresh_frame(frame))
        return;
    context->restorer = frame->return_address;
    frame->return_address = (uintptr_t)inlay_signal_return;
    const ModuleDescriptor *module = find_module(context->rip);
    context->module = module && is_in_copy(module, context->rip) ? module : NULL;
    if (context->module) {
        Spot *spot = &context->interrupted;
        *spot = spot_in_copy(module, context->rip);
        record_cut(module, spot, 1);
        if (!(spot->state & WAY_OPAQUE)) {
            if (spot->state & WAY_PENDING)
                make_pending_count(module, spot->copy);
            undo_borrowing(context, spot);
        }
        if ((number == SIGILL || number == SIGFPE || number == SIGTRAP || number == SIGSYS) &&
            frame->info.address == spot->copy)
            frame->info.address = context->rip;
    }
    context->shown_address = context->rip;
}

static uintptr_t enter_any_copy(uintptr_t address)
{
    const ModuleDescriptor *module = find_module(address);
    return module && is_in_code(module, address) ? enter_copy(module, address, true) : address;
}

uintptr_t on_signal_return(SignalContext *context)
{
    const Spot *spot = &context->interrupted;
    if (context->rip != context->shown_address) {
        context->rip = enter_any_copy(context->rip);
    } else if (context->module && (spot->state & (WAY_MIDWAY | WAY_OPAQUE)) == WAY_MIDWAY) {
        context->rip = enter_copy(context->module, spot->original, !(spot->state & WAY_SIDE));
    } else if (context->module) {
        record_cut(context->module, spot, -1);
        context->rip = spot->copy;
    }
    return enter_any_copy(context->restorer);
}
