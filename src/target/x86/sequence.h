/* sequence.h: a sequence of probes being written. */
#ifndef INLAY_TARGET_X86_SEQUENCE_H
#define INLAY_TARGET_X86_SEQUENCE_H

#include "abi/probes.h"
#include "target/x86/x86.h"

enum { OP_MOVE_CONSTANT = 0xc7, OP_MOVE_IF = 0x0f40, OP_SHIFT = 0xc1, EXTEND_COMPARE = 7 };

typedef struct {
    Code *code;
    const Sequence *sequence;
    uint64_t changed; /* the registers that it may overwrite */
    uint64_t saved;   /* those of them that it gives back */
    uint64_t dirty;   /* those that no longer hold the program's values */
    bool saves_flags, has_changed_flags, has_records;
    unsigned cursor, spare; /* registers for records */
} Prober;

/* formula.c. Operands name a register or memory, as an instruction's ModRM byte can. */
typedef struct {
    unsigned base, index, scale;
    int32_t offset;
    bool is_register, is_in_window;
} Operand;

static inline Operand register_operand(unsigned reg)
{
    return (Operand){reg, NO_REGISTER, 1, .is_register = true};
}

static inline Operand memory_operand(unsigned base, int32_t offset)
{
    return (Operand){base, NO_REGISTER, 1, .offset = offset};
}

static inline Operand window_operand(int32_t offset)
{
    return (Operand){NO_REGISTER, NO_REGISTER, 1, offset, .is_in_window = true};
}

/* An opcode above 0xff has the escape byte 0f. */
void x86_put_operation(Code *code, bool is_wide, unsigned opcode, unsigned reg, Operand operand);
void x86_put_constant(Code *code, unsigned reg, int64_t value);
/* Where a saved register, or a captured value, waits. */
Operand x86_slot_of(Source source);
/* The registers that working out the formula overwrites, beside its result. */
uint64_t x86_formula_changes(const Formula *formula);
void x86_put_formula(Prober *prober, const Formula *formula, unsigned result);
/* Stores its value, by way of the register `spare` if need be. */
void x86_store_formula(Prober *prober, const Formula *formula, Operand place, unsigned spare);
void x86_put_saved_flags(Code *code);

#endif
