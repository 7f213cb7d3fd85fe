/* probing.c: a signal has come in the middle of probes (src/target/x86/sequence.c). What is left of them is done here
 * if it is only adds or restoring; otherwise the probes' runtime holds the signal back. */
#include "runtime/probes.h"

#include "abi/x86_64.h"

static int32_t read_field(const uint8_t *at)
{
    int32_t field;
    __builtin_memcpy(&field, at, sizeof field);
    return field;
}

/* Gives where the next instruction starts. An add is 65, a REX byte, 83 or 81, an operand and the constant. */
static const uint8_t *finish_add(const uint8_t *at)
{
    enum { SMALL_CONSTANT = 0x83, HAS_SCALE = 0x04 };
    const uint8_t *operand = at + X86_COUNT_OPERAND, *field = operand + (*operand == HAS_SCALE ? 2 : 1);
    const uint8_t *constant = field + sizeof(int32_t),
                  *next = constant + (at[2] == SMALL_CONSTANT ? 1 : sizeof(int32_t));
    uintptr_t word = (uintptr_t)read_field(field) + (*operand == X86_RELATIVE_OPERAND ? (uintptr_t)next : 0);
    int64_t amount = at[2] == SMALL_CONSTANT ? (int8_t)*constant : read_field(constant);
    __asm__ volatile("add %1, %%gs:(%0)" : : "r"(word), "r"(amount) : "memory", "cc");
    return next;
}

static void restore_registers(SignalContext *context, uint32_t state)
{
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (state >> X86_PROBE_SAVED_SHIFT >> i & 1)
            *register_in(context, i) = window_word(PROBE_SAVED + i * sizeof(uint64_t));
    if (state & X86_PROBE_FLAGS)
        restore_flags(context, window_word(PROBE_FLAGS));
}

static bool is_in_probes_image(uintptr_t address)
{
    return address >= PROBES_START && address < loaded_probes()->code_end;
}

bool is_in_probes(uintptr_t address, const ModuleDescriptor *(*find)(uintptr_t))
{
    const ModuleDescriptor *module = find(address);
    return is_in_probes_image(address) ||
           (module && is_in_copy(module, address) && (spot_in_copy(module, address).state & WAY_IN_PROBES));
}

/* A fault in line is one that the program's own instruction would meet next, in reading its target. */
void step_out_of_probes(SignalFrame *frame, int number, uintptr_t handler, const ModuleDescriptor *(*find)(uintptr_t))
{
    SignalContext *context = &frame->context;
    if (is_in_probes_image(context->rip))
        hold_signal(frame, number, handler);
    while (is_in_probes(context->rip, find)) {
        const ModuleDescriptor *module = find(context->rip);
        CopySpan span = span_in_copy(module, context->rip);
        bool is_body = !(span.state & (X86_PROBE_ONLY_ADDS | X86_PROBE_TAIL));
        if (is_body && ((span.state & X86_PROBE_ASIDE) || !is_fault(frame, number)))
            hold_signal(frame, number, handler);
        for (const uint8_t *at = (const uint8_t *)context->rip;
             (span.state & X86_PROBE_ONLY_ADDS) && (uintptr_t)at < span.end;)
            at = finish_add(at);
        if (context->rip != span.start || (span.state & X86_PROBE_TAIL))
            restore_registers(context, span.state);
        context->rip = is_body ? span_in_copy(module, span.end).end : span.end;
    }
}
