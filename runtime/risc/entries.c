/* entries.c: the C side of a machine's entry.S. */
#include "runtime/linux/process.h"
#include "runtime/linux/signals.h"

enum { MOST_SIGNALS = 64 };

void on_search(Saved *saved);
void on_escape(Saved *saved);
void on_check(Saved *saved);
void on_start(Saved *saved);
void on_new_task(Saved *saved);
void on_new_pointer(Saved *saved);
uintptr_t on_signal_return(SignalFrame *frame);

/* The note that ends the region of an address in the copy, if code there expects its base register to be set. */
static const uint32_t *find_base_note(const ModuleDescriptor *module, uintptr_t address)
{
    if (!module || !is_in_copy(module, address) || !(spot_in_copy(module, address).state & WAY_BASED))
        return NULL;
    const uint32_t *word = (const uint32_t *)address;
    while ((*word & RISC_BASE_NOTE_MASK) != RISC_BASE_NOTE)
        word++;
    return word;
}

static void set_base(uintptr_t *registers, const uint32_t *note)
{
    registers[note[0] & ~RISC_BASE_NOTE_MASK] = get_window() + offset_in_field(note[2]) + note[1];
}

void on_search(Saved *saved)
{
    const ModuleDescriptor *module = &inlay_descriptor;
    uintptr_t address = saved->argument;
    if (!is_in_code(module, address)) {
        fill_table(module, address, address);
        return;
    }
    Spot spot = spot_for_original(module, address, WAY_ENTRY);
    const uint32_t *note = spot.state == WAY_ENTRY ? NULL : find_base_note(module, spot.copy);
    if (note && (*note & ~RISC_BASE_NOTE_MASK) == loaded_register(*(const uint32_t *)saved->registers[LINK])) {
        record_event(module, EVENT_MISS, address, 1);
        return;
    }
    if (note)
        set_base(saved->registers, note);
    saved->argument = enter_spot(module, &spot);
}

/* The original code is about to run, and may lead straight to a door. */
void on_escape(Saved *saved)
{
    const ModuleDescriptor *module = &inlay_descriptor;
    uintptr_t address = saved->argument;
    if (is_in_code(module, address) && !is_in_copy(module, jump_target((const uint32_t *)address)))
        record_event(module, EVENT_MISS, address, 1);
}

static Interruption interruption_of(SignalFrame *frame)
{
    return (Interruption){context_of(frame), &context_of(frame)->pc, note_of(frame)};
}

static uintptr_t start_of_door(uintptr_t within)
{
    while (spot_in_copy(&inlay_descriptor, within).state & RISC_WAY_LOWERED)
        within -= sizeof(uint32_t);
    return within;
}

void on_check(Saved *saved)
{
    attach(NULL, true);
    uintptr_t number = saved->registers[FIRST_ARGUMENT];
    SignalFrame *frame =
        number - 1 < MOST_SIGNALS ? find_signal_frame(saved->stack, saved->registers, saved->link) : NULL;
    /* The first instruction there is the same in every module's runtime, and in no other code. */
    if (!frame || !is_readable((const void *)saved->link) ||
        *(const uint32_t *)saved->link == *signal_return_for(frame))
        return;
    uintptr_t door = start_of_door(saved->registers[LINK]);
    *note_of(frame) = (SignalNote){saved->link, .shown_address = spot_in_copy(&inlay_descriptor, door).original};
    enter_handler(frame, interruption_of(frame), (int)number, door, saved->link);
    saved->link = (uintptr_t)signal_return_for(frame);
}

/* A return address in the copy expects the base from the function that was called, and from no other. */
static uintptr_t safe_return_address(uintptr_t address)
{
    const ModuleDescriptor *module = find_module(address);
    if (!module || !is_in_copy(module, address) || address % sizeof(uint32_t))
        return address;
    Spot here = spot_in_copy(module, address), call = spot_in_copy(module, address - sizeof(uint32_t));
    Spot entry = spot_for_original(module, here.original, WAY_ENTRY);
    return entry.state == WAY_ENTRY && call.original + sizeof(uint32_t) == here.original ? entry.copy : address;
}

uintptr_t on_signal_return(SignalFrame *frame)
{
    const SignalNote *signal = note_of(frame);
    SignalContext *context = context_of(frame);
    if (context->pc != signal->shown_address) {
        context->pc = safe_return_address(context->pc);
        context->registers[LINK] = safe_return_address(context->registers[LINK]);
    }
    uintptr_t restorer = leave_handler(interruption_of(frame));
    const uint32_t *note = signal->module && context->pc == signal->interrupted.copy
                               ? NULL
                               : find_base_note(find_module(context->pc), context->pc);
    if (note && context->pc != signal->shown_address)
        set_base(context->registers, note);
    return restorer;
}

/* A library's entry point can be called as a function too; only the kernel and the loader leave argc there. */
void on_start(Saved *saved)
{
    attach(inlay_descriptor.flags & MODULE_IS_PROGRAM ? saved->stack : NULL, true);
}

void on_new_task(Saved *saved)
{
    if (may_be_new_task(saved->registers))
        attach(NULL, false);
}

void on_new_pointer(Saved *saved)
{
    (void)saved;
    attach(NULL, false);
}

static void undo_borrowing(SignalContext *context, uint32_t state)
{
    const uintptr_t *slots = (const uintptr_t *)context->registers[STACK_POINTER];
    uint32_t first = state >> RISC_WAY_FIRST_SHIFT & RISC_WAY_SLOT_MASK,
             second = state >> RISC_WAY_SECOND_SHIFT & RISC_WAY_SLOT_MASK;
    if (first)
        context->registers[first - 1] = slots[0];
    if (second)
        context->registers[second - 1] = slots[1];
    context->registers[STACK_POINTER] += state & RISC_WAY_LOWERED ? RISC_FRAME : 0;
}

void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *unused)
{
    (void)unused;
    SignalContext *context = context_of(frame);
    Spot *spot = &note_of(frame)->interrupted;
    *spot = spot_in_copy(module, context->pc);
    if (spot->state & RISC_WAY_REWINDS)
        context->pc = spot->copy = span_in_copy(module, context->pc).start;
    if (spot->state & WAY_OPAQUE)
        return;
    undo_borrowing(context, spot->state);
    context->pc = spot->original;
    if ((number == SIGILL || number == SIGFPE || number == SIGTRAP || number == SIGSYS) &&
        *fault_address_of(frame) == spot->copy)
        *fault_address_of(frame) = context->pc;
}
