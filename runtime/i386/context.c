/* context.c: turn the registers of a thread that a signal interrupted in the copy into the original program's. */
#include "runtime/i386/context.h"

#include "abi/i386.h"

#include <asm/signal.h>

enum { CARRY_FLAG = 1, LOW_FLAGS = 0xd5, OVERFLOW_FLAG = 0x800 };

SignalFrame frame_at(void *start, bool is_rich)
{
    PlainFrame *plain = start;
    RichFrame *rich = start;
    return is_rich ? (SignalFrame){start, &rich->context, &rich->info.kept, rich}
                   : (SignalFrame){start, &plain->context, &plain->kept, NULL};
}

/* Adds to the word that an instruction of a count names. Gives whether that carried. */
static bool finish_step(const ModuleDescriptor *module, uintptr_t instruction, uint32_t amount)
{
    uint32_t *word;
    bool carries;
    __builtin_memcpy(&word, (const uint8_t *)instruction + I386_COUNT_FIELD, sizeof word);
    if (module->flags & MODULE_OWNS_WINDOW)
        return __atomic_add_fetch(word, amount, __ATOMIC_RELAXED) < amount;
    __asm__ volatile("add %2, %%fs:(%1)" : "=@ccc"(carries) : "r"(word), "r"(amount) : "memory");
    return carries;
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
        *register_in(context, (state & I386_WAY_PC_BITS) >> I386_WAY_REGISTER_SHIFT) = spot->original;
    context->esp_again = context->esp;
    context->eip = spot->original;
}

void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots)
{
    SignalContext *context = frame->context;
    Spot *spot = &frame->kept->note.interrupted;
    (void)window_slots;
    *spot = spot_in_copy(module, context->eip);
    if (spot->state & WAY_OPAQUE)
        return;
    if (spot->state & WAY_PENDING)
        finish_step(module, spot->copy + I386_COUNT_STEP, finish_step(module, spot->copy, 1));
    if (spot->state & I386_WAY_CARRY)
        finish_step(module, spot->copy, context->flags & CARRY_FLAG);
    undo_borrowing(context, spot);
    if ((number == SIGILL || number == SIGFPE || number == SIGTRAP || number == SIGSYS) && frame->rich &&
        frame->rich->info.address == spot->copy)
        frame->rich->info.address = context->eip;
}
