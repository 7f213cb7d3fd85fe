/* x86.h: what the files of the x86-64 target share.
 *
 * What is odd about this machine:
 * - Instructions are 1 to 15 bytes long and can overlap, and a function can be too short to hold a jump.
 * - Nearly all arithmetic changes the flags. `lea`, `mov`, `not` and `jrcxz` do not.
 * - Leaf functions keep data in the 128 bytes below the stack pointer, which signals leave alone.
 * - Returns are predicted by pairing them with calls, so the copy keeps one `call` for each `ret`.
 * - Data is addressed from the instruction pointer, within 2 GiB, so the copy must lie near the original.
 * - Programs leave %gs alone, nearly always, so it can point to each thread's counters. */
#ifndef INLAY_TARGET_X86_X86_H
#define INLAY_TARGET_X86_X86_H

#include "abi/x86_64.h"
#include "target/probing.h"

#include <Zydis/Zydis.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

static const uint8_t x86_argument_registers[] = {RDI, RSI, RDX, RCX, R8, R9};

#define X86_RETURN_ADDRESS                                                                                             \
    {                                                                                                                  \
        0, RSP, NO_SOURCE, FORMULA_SUM, 1, FORMULA_LOADS                                                               \
    }

/* The sets of an Insn. Compilers write a register's low byte and read only that, so the rest is followed apart. */
enum {
    SET_CARRY = 1 << 0,
    SET_OVERFLOW = 1 << 1,
    SET_ZERO = 1 << 2,
    SET_OTHER_FLAGS = 1 << 3,
    SET_FLAGS = 0x0f,
    SET_R11_LOW = 1 << 4,
    SET_R11 = 3 << 4,
    SET_R10_LOW = 1 << 6,
    SET_R10 = 3 << 6,
};

/* The bits of `free_spares`. */
enum { FREE_R11 = 1, FREE_R10 = 2 };

/* The forms of a Fixup. To FIELD_RELATIVE, add the number of bytes between the field and the instruction's end. */
enum {
    FIELD_RELATIVE = 0,
    FIELD_SHORT = 8,
    FIELD_ADDED, /* the address is added to what the field holds */
    FIELD_RELOCATED = FIELD_ADDED | FORM_RELOCATED,
};

#define X86_NEAR_JUMP                                                                                                  \
    {                                                                                                                  \
        2, 2 + INT8_MIN, 2 + INT8_MAX                                                                                  \
    }
#define X86_FAR_JUMP                                                                                                   \
    {                                                                                                                  \
        5, 5 + (int64_t)INT32_MIN, 5 + (int64_t)INT32_MAX                                                              \
    }

typedef struct {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

static inline uint64_t x86_register_bit(unsigned number)
{
    return number < 64 ? UINT64_C(1) << number : 0;
}

/* An Insn's `detail` is the offset of its displacement from the instruction pointer, or 0. 32-bit code (../i386) has no
 * such thing, and there it is X86_NARROW and perhaps one of the others. */
enum {
    X86_NARROW = 0x80,
    X86_ABSOLUTE = 1,      /* `reference` holds a displacement from no base register */
    X86_FROM_REGISTER = 2, /* or from one that may point to the GOT */
    X86_IS_ADDRESS = 4,    /* with either: that may be no more than an address */
};

static inline bool x86_is_narrow(const ZydisDecodedInstruction *info)
{
    return info->machine_mode != ZYDIS_MACHINE_MODE_LONG_64;
}

/* decode.c */
bool x86_decode_either(bool is_narrow, const uint8_t *bytes, size_t size, Decoded *out);
bool x86_decode_again(const Insn *insn, const uint8_t *bytes, Decoded *out);
bool x86_decode_fully(const uint8_t *bytes, size_t size, Decoded *out);
/* The number of the general register that `reg` is part of, or NO_REGISTER. */
unsigned x86_register(ZydisRegister reg);
RegisterUse x86_registers_of(const Decoded *decoded);
bool x86_decode(Slice bytes, uint64_t address, Insn *out);
bool x86_decode_narrow(Slice bytes, uint64_t address, Insn *out);
RegisterUse x86_register_use(const Insn *insn, const uint8_t *bytes);

bool x86_may_store(const Insn *insn, const uint8_t *bytes);

/* look_back.c. The constant that a register holds when the run's last instruction starts. */
bool x86_constant_in(Run run, unsigned reg, uint64_t *value);

/* patterns.c */
JumpKind x86_classify_jump(Run run, Dispatch *out);
uint64_t x86_constant_argument(Run run, unsigned argument);
bool x86_asks_for_window(Run run);

/* encode.c. A form with `wide` in its name works on 64 bits. */
#define PUT(code, ...) put_bytes(&(code)->bytes, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
enum { OP_ADD = 0x03, OP_SUB = 0x2b, OP_XOR = 0x33, OP_CMP = 0x3b, OP_STORE = 0x89, OP_LOAD = 0x8b, OP_LEA = 0x8d };
enum { IF_ABOVE_OR_EQUAL = 0x3, IF_EQUAL = 0x4, IF_NOT_EQUAL = 0x5, IF_ABOVE = 0x7 };
enum { SHORT_JUMP = 0xeb, SHORT_JUMP_IF = 0x70, SHORT_JUMP_IF_RCX_ZERO = 0xe3 };
void x86_put_wide_stack(Code *code, unsigned opcode, unsigned reg, int offset);
void x86_put_wide_place(Code *code, unsigned opcode, unsigned reg, Place place);
void x86_put_sum(Code *code, Place place, int64_t addend);
void x86_put_push(Code *code, unsigned reg);
void x86_put_compare(Code *code, unsigned reg, uint32_t value);
void x86_put_jump_if(Code *code, unsigned condition, Place target);
void x86_put_jump(Code *code, Place target);
void x86_put_plain_call(Code *code, Place target);
void x86_put_address(Code *code, unsigned result, uint64_t address);
void x86_put_padding(Code *code, size_t size);
void x86_put_copy(Code *code, const Insn *insn, const uint8_t *bytes);
/* The instruction with a register and a displacement for the address of its operand. Gives its length, or 0. */
size_t x86_encode_with_base(const Decoded *decoded, unsigned base, int64_t displacement, uint8_t *bytes);
/* Loads a register with the operand of an indirect branch. */
void x86_put_operand_load(Code *code, unsigned reg, const Insn *insn, const uint8_t *bytes, int stack_excess);
bool x86_is_relative_field(unsigned form);
bool x86_apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value);
void x86_write_jump(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to);

size_t x86_put_short_branch(Code *code, uint8_t opcode);
void x86_land_short_branch(Code *code, size_t branch_end);

/* borrow.c. A Loan follows the registers that a sequence has borrowed, and marks its spans. */
typedef struct {
    Code *code;
    Position at;
    uint32_t state;       /* X86_WAY_* */
    unsigned free_spares; /* these need not be given back */
} Loan;

/* With `in_window`, registers wait in the thread's window even where the stack would do. */
Loan x86_start_loan(Code *code, Position at, bool in_window);
/* At a call or a return, where compiled code has nothing in the red zone. */
Loan x86_start_call_loan(Code *code, Position at, unsigned free_spares);
/* What borrowing the register adds to the state; 0 if it is free. rcx and r10 share a slot. */
uint32_t x86_borrowed_state(const Loan *loan, unsigned reg);
void x86_borrow(Loan *loan, unsigned reg);
void x86_give_back(Loan *loan, unsigned reg);
void x86_put_flags_to_rax(Code *code);
void x86_put_flags_from_rax(Code *code);
/* These borrow rax as well. Restoring flags that were not saved does nothing. */
void x86_save_flags(Loan *loan);
void x86_restore_flags(Loan *loan);
/* Notes a change in the state, such as a push. */
void x86_set_loan_state(Loan *loan, uint32_t state);
void x86_put_window_access(Code *code, unsigned opcode, unsigned reg, unsigned offset);

/* lower.c */
void x86_put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after);
uint32_t x86_put_branch(Code *code, const Insn *insn, const uint8_t *bytes, Place target, Position at);
void x86_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at);
void x86_put_callee_prologue(Code *code, Position at);
void x86_put_system(Code *code, Run run, Position at);
void x86_put_check(Code *code, RuntimeEntry check, Position at);
void x86_put_fork_test(Code *code, Place forked);

/* indirect.c */
void x86_put_slot_branch(Code *code, uint64_t slot, bool is_call);
void x86_put_slot_test(Code *code, uint64_t slot, uint64_t expected, Place otherwise);
void x86_put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at);
void x86_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at);
/* The register holds the copy of the return address. The state says where the original is; 0 leaves it in place. */
void x86_put_return_to(Loan *loan, unsigned reg, uint32_t replaced_state, unsigned popped);
void x86_put_indirect_detour(Code *code, const Lookup *lookup, Position at);
void x86_put_branch_through_stack(Code *code, bool is_call, int offset);
unsigned x86_popped_arguments(const Insn *insn, const uint8_t *bytes);
void x86_put_search(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
void x86_put_escape(Code *code, uint64_t address, Position at);
void x86_put_twin_jump(Code *code, const TwinJump *jump, Position at);

/* operands.c */
size_t x86_accesses(const Insn *insn, const uint8_t *bytes, Access out[MOST_ACCESSES]);
Formula x86_target_of(const Insn *insn, const uint8_t *bytes);
Formula x86_condition_of(const Insn *insn, const uint8_t *bytes);
Formula x86_argument(unsigned index, bool is_before_call);

/* sequence.c */
void x86_put_sequence(Code *code, const Sequence *sequence, Position at);
void x86_put_aside(Code *code, const Sequence *sequence, Position at);
void x86_put_guard(Code *code, Guard guard, const Action *action, Place target);
void x86_put_capture(Code *code, unsigned reg, Source captured);

/* snippet.c */
/* From the segment of the thread pointer to that of the window. */
void x86_change_segment(bool is_narrow, uint8_t *code, size_t size);
void x86_use_window(uint8_t *code, size_t size);
Snippet x86_make_snippet(Arena *arena, Slice code, uint64_t address);

/* hosted.c */
void x86_put_moved(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
void x86_put_hosted_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at);
void x86_put_hosted_detour(Code *code, const Lookup *lookup, Position at);
void x86_put_hosted_escape(Code *code, uint64_t address, Position at);
void x86_put_hosted_system(Code *code, Run run, Position at);
void x86_put_hook(Code *code, Hook hook, Position at);
void x86_put_verification(Code *code, Slice bytes, bool keeps_flags, Position at);

#endif
