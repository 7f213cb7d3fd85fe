/* signals.c: know the frame of a signal, and turn the registers of a thread that was in the copy into the original's.
 */
#include "runtime/linux/signals.h"

#include "runtime/linux/process.h"

extern const char inlay_signal_return[] __attribute__((visibility("hidden")));
extern const char inlay_informed_signal_return[] __attribute__((visibility("hidden")));

uintptr_t on_signal_return(SignalContext *context);

enum { VFP_MAGIC = 0x56465001 };
#define STATUS_FLAGS 0xf0000000U

void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots)
{
    SignalContext *context = &frame->context;
    uintptr_t *registers = context->registers;
    Spot *spot = &context->note.interrupted;
    (void)window_slots;
    *spot = spot_in_copy(module, context->pc);
    if (spot->state & WAY_OPAQUE) {
        /* The handler may add to the same counter, so that is loaded again. */
        spot->copy = context->pc -= 4 * (spot->state >> ARM_WAY_LOADED_SHIFT & 3);
        return;
    }
    unsigned holder = spot->state >> ARM_WAY_FLAGS_SHIFT & 0xf;
    if (holder)
        context->status = (context->status & ~STATUS_FLAGS) | (registers[holder - 1] & STATUS_FLAGS);
    const uintptr_t *stack = (const uintptr_t *)registers[STACK_POINTER];
    for (unsigned i = 0; i < 8; i++)
        if (spot->state >> ARM_WAY_PUSHED_SHIFT >> i & 1)
            registers[i] = *stack++;
    registers[STACK_POINTER] = (uintptr_t)(stack + (spot->state & ARM_WAY_SLOT ? 1 : 0));
    context->pc = spot->original;
    SignalInfo *info = (SignalInfo *)((uintptr_t)context - sizeof *info);
    if ((number == SIGILL || number == SIGTRAP) && context->has_info && info->address == plain_address(spot->copy))
        info->address = plain_address(spot->original);
}

static Interruption interruption_of(SignalContext *context)
{
    return (Interruption){context, &context->pc, &context->note};
}

/* A frame that is left over from an earlier signal can look the same, but the link register then leads elsewhere. */
static bool is_restorer(uintptr_t pointer, uint32_t number)
{
    const uint16_t *code = (const uint16_t *)plain_address(pointer);
    if (!is_readable(code))
        return false;
    if (!(pointer & 1))
        return code[0] == (0x7000 | number) && code[1] == 0xe3a0; /* mov r7, #number */
    return code[0] == (0x2700 | number) || (code[0] == 0xf04f && code[1] == (0x0700 | number));
}

void notice_signal(Saved *saved)
{
    uintptr_t top = (uintptr_t)saved->stack;
    bool has_info = saved->registers[1] == top && saved->registers[2] == top + sizeof(SignalInfo);
    SignalFrame *frame = (SignalFrame *)(has_info ? saved->registers[2] : top);
    SignalContext *context = &frame->context;
    const uintptr_t *magic = context->coprocessor_state;
    bool is_at_hand = top % PAGE && (uintptr_t)magic / PAGE == top / PAGE;
    if (saved->registers[0] - 1 >= 64 || !(is_at_hand || is_readable(magic)) || *magic != VFP_MAGIC ||
        !is_restorer(saved->top, has_info ? SYS_rt_sigreturn : SYS_sigreturn))
        return;
    context->has_info = has_info;
    context->note.restorer = saved->top;
    uintptr_t door = saved->link - (saved->link & 1 ? 6 : 8); /* it has pushed the link register, and called */
    enter_handler(open_frame(context), interruption_of(context), (int)saved->registers[0], door, saved->top);
    close_frame(context);
    saved->top = (uintptr_t)(has_info ? inlay_informed_signal_return : inlay_signal_return);
}

uintptr_t on_signal_return(SignalContext *context)
{
    const SignalNote *note = &context->note;
    open_frame(context);
    bool was_moved = context->pc != note->shown_address;
    bool repeats = !was_moved && note->module && (note->interrupted.state & (WAY_MIDWAY | WAY_OPAQUE)) == WAY_MIDWAY;
    if (repeats)
        context->status &= ~(uintptr_t)STATUS_IT_STATE;
    uintptr_t restorer = leave_handler(interruption_of(context));
    if (was_moved || repeats)
        set_base(context->pc, context->registers, &context->registers[LINK]);
    close_frame(context);
    return restorer;
}
