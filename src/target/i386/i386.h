/* i386.h: what the files of the i386 target share. Decoding, describing and direct branches are those of ../x86.
 *
 * What is odd about this machine, beside what it has in common with x86-64:
 * - Nothing is addressed from the instruction pointer. Code learns its own address by a call, to a "thunk" or to the
 *   next instruction, and keeps that of the GOT in a register. The copy holds absolute addresses instead, and the
 *   runtime relocates them.
 * - No register is spare and there is no red zone, so a borrowed register is pushed.
 * - %gs is the program's thread pointer, so %fs leads to the counters. A count may carry into a second word.
 * - System calls go through the vDSO, by a call that is part of the C library's convention. */
#ifndef INLAY_TARGET_I386_I386_H
#define INLAY_TARGET_I386_I386_H

#include "abi/i386.h"
#include "target/x86/x86.h"

enum { WORD = 4 };
enum { PREFIX_LOCK = 0xf0, PREFIX_FS = 0x64, PUSH = 0x50, POP = 0x58, PUSH_CONSTANT = 0x68, OP_INDIRECT = 0xff };
enum { EXTEND_ADD = 0, EXTEND_SUB = 5, EXTEND_CMP = 7 };
enum { EXTEND_INCREMENT = 0, EXTEND_CALL = 2, EXTEND_JUMP = 4, EXTEND_PUSH = 6 };

/* In an Insn's `detail`: it is a call to the next instruction, which only pushes that one's address. */
enum { I386_READS_PC = 8 };

/* patterns.c */
bool i386_decode(Slice bytes, uint64_t address, Insn *out);
void i386_refine(Run run, const Surroundings *surroundings, Insn *last);
unsigned i386_thunk_register(Run run);
uint64_t i386_constant_argument(Run run, unsigned argument);
JumpKind i386_classify_jump(Run run, Dispatch *out);

/* lower.c. A Loan (x86.h) here counts what it has pushed. */
void i386_put_absolute(Code *code, Place place, int64_t addend);
/* The operand of an instruction that has `reg_field`: the word at an address, or one on the stack. */
void i386_put_absolute_operand(Code *code, unsigned reg_field, Place place);
void i386_put_stack_operand(Code *code, unsigned reg_field, int offset);
void i386_note_push(Loan *loan, uint32_t more_state);
void i386_borrow_ecx(Loan *loan);
void i386_give_back_ecx(Loan *loan);
void i386_save_flags(Loan *loan);
void i386_restore_flags(Loan *loan);
void i386_put_copy(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
void i386_put_address(Code *code, unsigned result, uint64_t address);
void i386_put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after);
void i386_put_carries(Code *code, Position at);
void i386_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at);
void i386_put_callee_prologue(Code *code, Position at);
void i386_put_check(Code *code, RuntimeEntry check, Position at);
void i386_put_system(Code *code, Run run, Position at);

/* indirect.c */
void i386_put_slot_branch(Code *code, uint64_t slot, bool is_call);
void i386_put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at);
void i386_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at);
void i386_put_indirect_detour(Code *code, const Lookup *lookup, Position at);
void i386_put_search(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
void i386_put_escape(Code *code, uint64_t address, Position at);
void i386_put_twin_jump(Code *code, const TwinJump *jump, Position at);

/* probing.c */
extern const Probing i386_probing;

static inline uint8_t operand_byte(unsigned mod, unsigned reg_field, unsigned rm)
{
    return (uint8_t)(mod << 6 | reg_field << 3 | rm);
}

static inline int pushed_bytes(uint32_t state)
{
    return WORD * (int)((state & I386_WAY_ALL_PUSHED) / I386_WAY_PUSHED);
}

static inline Place original_place(uint64_t address)
{
    return (Place){PLACE_ORIGINAL, address};
}

#endif
