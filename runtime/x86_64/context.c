/* context.c: turn the registers of a thread that a signal interrupted in the copy into the original program's. */
#include "runtime/x86_64/context.h"

#include "abi/x86_64.h"

#include <asm/signal.h>

enum { LOW_FLAGS = 0xd5, OVERFLOW_FLAG = 0x800 };

void restore_flags(SignalContext *context, uintptr_t as_in_rax)
{
    context->flags = (context->flags & ~(uintptr_t)(LOW_FLAGS | OVERFLOW_FLAG)) | (as_in_rax >> 8 & LOW_FLAGS) |
                     (as_in_rax & 1 ? OVERFLOW_FLAG : 0);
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

static uintptr_t borrowed(const SignalContext *context, uint32_t state, intptr_t slot, const uintptr_t *window_slots,
                          unsigned number)
{
    return window_slots && (state & X86_WAY_IN_WINDOW) ? window_slots[number]
                                                       : *(const uintptr_t *)(context->rsp + (uintptr_t)slot);
}

static void undo_borrowing(SignalContext *context, const Spot *spot, const uintptr_t *window_slots)
{
    uint32_t state = spot->state;
    if (state & X86_WAY_RETURN_IN_SLOT)
        *(uintptr_t *)context->rsp = *(const uintptr_t *)(context->rsp + (uintptr_t)(X86_SLOT_TARGET + 8));
    if (state & X86_WAY_RETURN_IN_R10)
        *(uintptr_t *)context->rsp = *register_in(context, R10);
    context->rsp += (state & X86_WAY_PUSHED ? 8U : 0) + (state & X86_WAY_CALLED ? 8U : 0);
    if (state & X86_WAY_FLAGS)
        restore_flags(context, context->rax);
    if (state & X86_WAY_RCX)
        context->rcx = borrowed(context, state, X86_SLOT_RCX, window_slots, RCX);
    if (state & X86_WAY_RAX)
        context->rax = borrowed(context, state, X86_SLOT_RAX, window_slots, RAX);
    if (state & X86_WAY_R10)
        *register_in(context, R10) = borrowed(context, state, X86_SLOT_RCX, window_slots, R10);
    if (state & X86_WAY_R11)
        *register_in(context, R11) = borrowed(context, state, X86_SLOT_R11, window_slots, R11);
    if (state & X86_WAY_LOWERED)
        context->rsp += X86_RED_ZONE;
    if (state & X86_WAY_HOLDS_PC)
        *register_in(context, state >> X86_WAY_REGISTER_SHIFT) = spot->original;
    context->rip = spot->original;
}

void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots)
{
    SignalContext *context = &frame->context;
    Spot *spot = &context->note.interrupted;
    *spot = spot_in_copy(module, context->rip);
    if (spot->state & WAY_OPAQUE)
        return;
    if (spot->state & WAY_PENDING)
        make_pending_count(module, spot->copy);
    undo_borrowing(context, spot, window_slots);
    if ((number == SIGILL || number == SIGFPE || number == SIGTRAP || number == SIGSYS) &&
        frame->info.address == spot->copy)
        frame->info.address = context->rip;
}
