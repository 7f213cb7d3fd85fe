/* context.c: turn the registers of a thread that a signal interrupted in the copy into the original program's. */
#include "runtime/i386/context.h"

#include "abi/i386.h"

#include <asm/signal.h>

enum { LOW_FLAGS = 0xd5, OVERFLOW_FLAG = 0x800 };

/* Adds 1 to a word of the counter that is named just before `end`. Gives whether it became 0. */
static bool increment(const ModuleDescriptor *module, uintptr_t end, size_t index)
{
    uint32_t *counter;
    bool is_zero;
    __builtin_memcpy(&counter, (const uint8_t *)end - sizeof counter, sizeof counter);
    if (module->flags & MODULE_OWNS_WINDOW)
        return __atomic_add_fetch(&counter[index], 1, __ATOMIC_RELAXED) == 0;
    __asm__ volatile("incl %%fs:(%1)" : "=@ccz"(is_zero) : "r"(&counter[index]) : "memory");
    return is_zero;
}

static void finish_count(const ModuleDescriptor *module, const SignalContext *context, const Spot *spot)
{
    uintptr_t end = spot->copy + (spot->state & WAY_PENDING ? I386_COUNT_SIZE : 0);
    if (spot->state & WAY_PENDING ? increment(module, end, 0)
                                  : (spot->state & I386_WAY_CARRY) && (context->flags & ZERO_FLAG))
        increment(module, end, 1);
}

static void undo_borrowing(SignalContext *context, const Spot *spot)
{
    uint32_t state = spot->state;
    const uintptr_t *pushed = (const uintptr_t *)context->esp;
    context->esp += sizeof *pushed * ((state & I386_WAY_ALL_PUSHED) / I386_WAY_PUSHED);
    if (state & I386_WAY_FLAGS)
        context->flags = (context->flags & ~(uintptr_t)(LOW_FLAGS | OVERFLOW_FLAG)) | (context->eax >> 8 & LOW_FLAGS) |
                         (context->eax & 1 ? OVERFLOW_FLAG : 0);
    if (state & I386_WAY_EAX)
        context->eax = *pushed++;
    if (state & I386_WAY_ECX)
        context->ecx = *pushed;
    if (state & I386_WAY_HOLDS_PC)
        REGISTER_IN(context, (state & I386_WAY_PC_BITS) >> I386_WAY_REGISTER_SHIFT) = spot->original;
    context->esp_again = context->esp;
    context->pc = spot->original;
}

void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots)
{
    SignalContext *context = context_of(frame);
    Spot *spot = &kept_in(frame, is_rich(frame))->note.interrupted;
    (void)window_slots;
    *spot = spot_in_copy(module, context->pc);
    if (spot->state & WAY_OPAQUE)
        return;
    finish_count(module, context, spot);
    undo_borrowing(context, spot);
    if ((number == SIGILL || number == SIGFPE || number == SIGTRAP || number == SIGSYS) && is_rich(frame) &&
        frame->rich.info.address == spot->copy)
        frame->rich.info.address = context->pc;
}
