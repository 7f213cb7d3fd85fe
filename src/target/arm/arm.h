/* arm.h: what the files of the ARM targets share. What depends on the system is in linux.c and firmware.c.
 *
 * What is odd about this machine:
 * - There are two encodings, and the lowest bit of a code pointer says which. A region's copy keeps its encoding.
 * - Nearly any instruction can have a condition. In Thumb code, that is in an IT instruction up to four places earlier.
 * - The PC is a general register: loads and arithmetic can branch, and can read it.
 * - Constants and jump tables lie among the instructions, and are reached over a few hundred bytes.
 * - No register is reserved, and nothing is safe below the stack pointer. The copy uses dead registers, or pushes. */
#ifndef INLAY_TARGET_ARM_ARM_H
#define INLAY_TARGET_ARM_ARM_H

#include "abi/arm.h"
#include "target/arm/operation.h"
#include "target/describe.h"
#include "target/probing.h"

enum { ARM_THUMB_BIT = 1, ARM_SET_LINK = 8 /* beside the flags, in the sets of an Insn */ };

/* decode.c */
bool arm_decode(Slice bytes, uint64_t site, Insn *out);
ArmOp arm_operation(const Insn *insn, const uint8_t *bytes);
RegisterUse arm_register_use(const Insn *insn, const uint8_t *bytes);
bool arm_may_store(const Insn *insn, const uint8_t *bytes);

static inline ArmOp arm_operation_in(Run run, size_t index)
{
    return arm_operation(&run.insns[index], run_bytes(run, index));
}

static inline bool arm_is_literal(const ArmOp *op)
{
    return op->n == ARM_PC && op->m == ARM_NONE && (op->loads || op->stores || op->kind == ARM_PRELOAD);
}

/* values.c */
typedef enum { ARM_UNKNOWN, ARM_NUMBER, ARM_ADDRESS /* it moves with the module */ } ArmValueKind;

typedef struct {
    ArmValueKind kind;
    uint32_t value;
} ArmValue;

/* The instruction before `index` that last writes the register; the run's count if there is none. */
size_t arm_definition(Run run, size_t index, unsigned reg);
/* What a register is sure to hold before an instruction, if control came in at the start of the run. */
ArmValue arm_value_before(Run run, size_t index, unsigned reg);
/* The same, for what an instruction leaves in its destination. */
ArmValue arm_result_of(Run run, size_t index);
void arm_refine(Run run, const Surroundings *surroundings, Insn *last);
uint64_t arm_constant_argument(Run run, unsigned argument);

/* encode.c. These write in the Code's mode, with no condition, and leave the flags unless they say otherwise. */
typedef enum {
    ARM_FIELD_BRANCH,       /* the instruction of the ARM encoding, with any condition, and its BL and BLX */
    ARM_FIELD_BRANCH_AHEAD, /* the same, to the word before the place */
    ARM_FIELD_WIDE,         /* Thumb's B.W, BL and BLX */
    ARM_FIELD_WIDE_IF,
    ARM_FIELD_NARROW,
    ARM_FIELD_NARROW_IF,
    ARM_FIELD_CBZ,
    ARM_FIELD_PAIR, /* MOVW and MOVT; add the mode. The place's address is added to what they hold. */
    ARM_FIELD_RELATIVE_PAIR = ARM_FIELD_PAIR + 2, /* the same, less the field's own address */
    ARM_FIELD_RELATIVE_WORD = ARM_FIELD_RELATIVE_PAIR + 2,
    ARM_FIELD_CASE, /* a halfword of a TBH table, which holds its own offset in that table */
    ARM_FIELD_OWN,  /* from here on, the forms belong to the operating system's file */
} ArmField;

/* Of the two words, the one for the mode. A Thumb word above 0xffff is a wide instruction. */
void arm_put(Code *code, uint32_t thumb, uint32_t a32);
/* An instruction of the Code's mode, under a condition. A Thumb one gets a place in an IT block, even if it is to run
 * always: some set the flags only outside one. */
void arm_put_conditional(Code *code, uint32_t word, unsigned condition);
/* Stands for an IT instruction, and becomes one if a conditional instruction comes next. */
void arm_put_room_for_it(Code *code);
void arm_put_padding(Code *code, size_t size);
void arm_put_move(Code *code, unsigned d, unsigned m);
void arm_put_constant(Code *code, unsigned d, uint32_t value, unsigned condition);
/* The address of a place, plus `addend`. */
void arm_put_place(Code *code, unsigned d, Place place, uint32_t addend);
/* For ARM_ADD, ARM_SUB, ARM_ORR, ARM_MOV and ARM_CMP. The last sets the flags. */
void arm_put_data(Code *code, ArmKind kind, unsigned d, unsigned n, unsigned m, ArmShift shift_kind, unsigned shift);
/* The same with a constant, which must be arm_is_immediate. It is 4 bytes long. */
void arm_put_immediate(Code *code, ArmKind kind, unsigned d, unsigned n, uint32_t value, bool sets_flags);
bool arm_is_immediate(uint32_t value);
/* A word, at an offset from -255 to 4095. It is 4 bytes long. */
void arm_put_transfer(Code *code, bool loads, unsigned reg, unsigned base, int32_t offset);
void arm_put_push(Code *code, unsigned list);
void arm_put_pop(Code *code, unsigned list);
void arm_put_flags_to(Code *code, unsigned reg);
void arm_put_flags_from(Code *code, unsigned reg);
void arm_put_jump_if(Code *code, unsigned condition, Place target);
void arm_put_jump(Code *code, Place target);
/* If the register is zero, or for ARM_NE if it is not. It must be a low one, in Thumb code. */
void arm_put_jump_if_zero(Code *code, unsigned test, unsigned reg, Place target);
void arm_put_link(Code *code, Place target, bool changes_mode);
/* A jump to code in the other mode. */
void arm_put_exchange(Code *code, Place target);
/* A short jump forwards, to where arm_land is next given its result. */
size_t arm_put_skip(Code *code, unsigned condition);
size_t arm_put_skip_unless_zero(Code *code, unsigned reg);
void arm_land(Code *code, size_t skip);
/* How many bytes the code is past a word boundary. */
unsigned arm_misalignment(Code *code);
/* Appends an instruction that has a field. */
void arm_put_with_field(Code *code, Place place, unsigned form, uint32_t word);

/* literals.c: up to two addresses, each built from the PC and a word that is written later, where nothing runs. */
typedef struct {
    size_t load; /* offsets in the code */
    size_t sums[2];
    Place places[2];
    unsigned count;
} ArmLiterals;

/* `second` may be ARM_NONE. */
ArmLiterals arm_put_literal_loads(Code *code, unsigned first, unsigned second);
/* Completes the next of those registers. */
void arm_add_pc(Code *code, ArmLiterals *literals, unsigned reg, Place place);
/* Within 1,000 bytes of the loads, or 4,000 of a single one. */
void arm_put_literals(Code *code, const ArmLiterals *literals);

/* fixups.c */
uint32_t arm_load_word(const uint8_t *at, bool is_thumb);
void arm_store_word(uint8_t *at, uint32_t word, bool is_thumb);
uint32_t arm_with_half(uint32_t word, uint32_t half, bool is_thumb);
bool arm_apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value);
bool arm_is_relative_field(unsigned form);
void arm_write_jump(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to);

/* loan.c: registers for a sequence that stands for the position `at`. */
typedef struct {
    Code *code;
    Position at;
    unsigned taken;  /* those that it has been given, or must leave alone */
    unsigned pushed; /* those among them that are live */
    uint32_t state;  /* ARM_WAY_* */
} ArmLoan;

/* Marks the start of the sequence. */
ArmLoan arm_start_loan(Code *code, Position at, unsigned avoided);
/* One of `choices`, and a dead one if possible. It can be used once arm_save has been called. */
unsigned arm_borrow(ArmLoan *loan, unsigned choices);
void arm_save(ArmLoan *loan);
/* Marks a step from which the sequence can be abandoned, and started again. */
void arm_mark_step(const ArmLoan *loan);
/* From here on it cannot. */
void arm_commit(ArmLoan *loan);
void arm_give_back(ArmLoan *loan);
uint32_t arm_stack_excess(uint32_t state);

enum { ARM_LOW_REGISTERS = 0xff, ARM_USABLE = 0x5fff, ARM_CALLER_SAVED = 0x500f };

/* count.c */
typedef struct {
    void (*put_page)(Code *code, unsigned reg, uint32_t page);
    void (*put_addition)(Code *code, unsigned reg, bool sets_flags); /* of 1 */
} ArmCounting;

void arm_put_count(Code *code, const ArmCounting *counting, uint32_t counter, bool keeps_flags, Position at,
                   Position after);
void arm_put_base_step(Code *code, unsigned result, unsigned from, int32_t distance);

/* move.c */
void arm_put_copy(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
/* Writes an operation with no condition. Any PC that it reads is first worked out in `scratch`. */
void arm_put_without_pc(Code *code, const ArmOp *op, uint64_t address, unsigned scratch);

/* branch.c */
uint32_t arm_put_branch(Code *code, const Insn *insn, const uint8_t *bytes, Place target, Position at);
void arm_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at);
void arm_put_callee_prologue(Code *code, Position at);
void arm_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at);
void arm_put_indirect_detour(Code *code, const Lookup *lookup, Position at);
void arm_put_search(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
void arm_put_escape(Code *code, uint64_t pointer, Position at);
void arm_put_check(Code *code, RuntimeEntry check, Position at);

/* tables.c */
JumpKind arm_classify_jump(Run run, Dispatch *out);
void arm_put_twin_jump(Code *code, const TwinJump *whole, Position at);

/* operands.c */
size_t arm_accesses(const Insn *insn, const uint8_t *bytes, Access out[MOST_ACCESSES]);
Formula arm_target_of(const Insn *insn, const uint8_t *bytes);
int32_t arm_popped_by(const Insn *insn, const uint8_t *bytes);
Formula arm_condition_of(const Insn *insn, const uint8_t *bytes);
Formula arm_argument(unsigned index, bool is_before_call);

/* The members of a Target that do not depend on the system. */
extern const Convention arm_convention;

#define ARM_COMMON_MEMBERS                                                                                             \
    .machine = EM_ARM, .word_size = 4, .alignment = 2, .has_inline_twins = true, .mixes_data = true,                   \
    .convention = &arm_convention, .link = ARM_SET_LINK, .flags = ARM_SET_FLAGS, .dwarf_stack_pointer = ARM_SP,        \
    .dwarf_program_counter = ARM_PC, .filler = 0xde, .near_jump = {2, 4 - 2048, 4 + 2046},                             \
    .far_jump = {4, 4 - (1 << 24), (1 << 24) - 4}, .veneer = {12, INT32_MIN, INT32_MAX}, .describer = &arm_describer,  \
    .register_use = arm_register_use, .may_store = arm_may_store, .classify_jump = arm_classify_jump,                  \
    .constant_argument = arm_constant_argument, .put_copy = arm_put_copy, .put_padding = arm_put_padding,              \
    .put_jump = arm_put_jump, .put_branch = arm_put_branch, .put_call = arm_put_call,                                  \
    .put_callee_prologue = arm_put_callee_prologue, .base_reach = ARM_COUNTER_PAGE,                                    \
    .put_base_step = arm_put_base_step, .put_indirect_detour = arm_put_indirect_detour, .put_search = arm_put_search,  \
    .put_escape = arm_put_escape, .put_twin_jump = arm_put_twin_jump, .stack_excess = arm_stack_excess,                \
    .is_relative_field = arm_is_relative_field, .write_jump = arm_write_jump

/* probing.c */
extern const Probing arm_probing, arm_firmware_probing;

/* describe.c */
extern const Describer arm_describer;

#endif
