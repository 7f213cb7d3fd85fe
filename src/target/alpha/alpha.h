/* alpha.h: what the files of the Alpha target share.
 *
 * What is odd about this machine:
 * - Data is addressed from the global pointer, which a function works out from its own address in t12, and again from
 *   the return address after each call. A look-up leaves t12 alone, and the second form is moved as a constant.
 * - There are no flags, and no way to read the program counter but a branch that links.
 * - Branches reach only 4 MiB.
 * - A call can link through any register. Those that do not use ra go to helpers, such as division, that keep nearly
 * all.
 * - The thread pointer comes from a firmware call, always in v0.
 * - A call to another module goes straight through a slot, with no stub. */
#ifndef INLAY_TARGET_ALPHA_ALPHA_H
#define INLAY_TARGET_ALPHA_ALPHA_H

#include "target/risc/risc.h"

enum { V0, T0, S5 = 14, FP, A0, A3 = 19, T8 = 22, T10 = 24, T11, RA, T12, AT, GP, ALPHA_SP, ALPHA_ZERO };

/* The set of an Insn. */
enum { ALPHA_LINK = 1 };

/* The forms of a Fixup. The middle two are a distance from the first of them, which the register holds; or to it. */
enum { ALPHA_BRANCH, ALPHA_HIGH, ALPHA_LOW, ALPHA_HIGH_BACK, ALPHA_LOW_BACK, ALPHA_UPPER, ALPHA_ADDED_UPPER };

enum {
    OP_FIRMWARE = 0x00,
    OP_LDA = 0x08,
    OP_LDAH,
    OP_LDQ_U = 0x0b,
    OP_STQ_U = 0x0f,
    OP_ARITHMETIC,
    OP_LOGIC,
    OP_SHIFT,
    OP_MULTIPLY,
    OP_TO_FLOAT,
    OP_VAX_FLOAT,
    OP_FLOAT,
    OP_FLOAT_BITS,
    OP_MISCELLANY,
    OP_JUMP = 0x1a,
    OP_EXTENSIONS = 0x1c,
    OP_FIRST_FLOAT_ACCESS = 0x20,
    OP_LDL = 0x28,
    OP_LDQ,
    OP_LDL_L,
    OP_LDQ_L,
    OP_STL,
    OP_STQ,
    OP_STL_C,
    OP_STQ_C,
    OP_BR,
    OP_BSR = 0x34,
    OP_BLBC = 0x38,
    OP_BEQ,
    OP_BGE = 0x3e,
};

/* An opcode and a function of the operate format, as one number. */
#define OPERATION(opcode, function) ((uint32_t)(opcode) << 26 | (uint32_t)(function) << 5)
#define ADDQ OPERATION(OP_ARITHMETIC, 0x20)
#define S4ADDQ OPERATION(OP_ARITHMETIC, 0x22)
#define SUBQ OPERATION(OP_ARITHMETIC, 0x29)
#define S8ADDQ OPERATION(OP_ARITHMETIC, 0x32)
#define CMPULE OPERATION(OP_ARITHMETIC, 0x3d)
#define BIS OPERATION(OP_LOGIC, 0x20)
#define CMOVGE OPERATION(OP_LOGIC, 0x46)
#define ZAPNOT OPERATION(OP_SHIFT, 0x31)
#define SRL OPERATION(OP_SHIFT, 0x34)
#define HAS_LITERAL (1U << 12)
#define UNOP 0x2ffe0000U

enum { CALLSYS = 0x83, RDUNIQ = 0x9e, WRUNIQ };
enum { KIND_JMP, KIND_JSR, KIND_RET };

static inline unsigned opcode_of(uint32_t word)
{
    return bits(word, 31, 26);
}

static inline uint32_t operation_of(uint32_t word)
{
    return word & OPERATION(0x3f, 0x7f);
}

static inline unsigned field_a(uint32_t word)
{
    return bits(word, 25, 21);
}

static inline unsigned field_b(uint32_t word)
{
    return bits(word, 20, 16);
}

static inline unsigned field_c(uint32_t word)
{
    return bits(word, 4, 0);
}

/* Of the memory format; that of ldah is scaled. */
static inline int64_t displacement_of(uint32_t word)
{
    return (int64_t)signed_bits(word, 15, 0) * (opcode_of(word) == OP_LDAH ? 65536 : 1);
}

static inline uint32_t memory_format(unsigned opcode, unsigned a, unsigned b, int64_t displacement)
{
    return opcode << 26 | a << 21 | b << 16 | (uint16_t)displacement;
}

static inline uint32_t operate(uint32_t operation, unsigned a, unsigned b, unsigned c)
{
    return operation | a << 21 | b << 16 | c;
}

static inline uint32_t operate_on_literal(uint32_t operation, unsigned a, unsigned literal, unsigned c)
{
    return operation | a << 21 | literal << 13 | HAS_LITERAL | c;
}

/* `ldah gp, N(ra)`, which stands where a call returns to, and so takes ra for its own address. */
static inline bool reloads_global_pointer(uint32_t word)
{
    return word >> 16 == memory_format(OP_LDAH, GP, RA, 0) >> 16;
}

/* decode.c */
bool alpha_decode(Slice bytes, uint64_t address, Insn *out);
RegisterUse alpha_register_use(const Insn *insn, const uint8_t *bytes);
/* In bytes; 0 if it is no load or store. */
unsigned alpha_access_size(uint32_t word);
bool alpha_stores(uint32_t word);
bool alpha_may_store(const Insn *insn, const uint8_t *bytes);

/* patterns.c */
void alpha_refine(Run run, const Surroundings *surroundings, Insn *last);
JumpKind alpha_classify_jump(Run run, Dispatch *out);
/* The constant that a register holds before an instruction of the run. */
bool alpha_constant_in(Run run, size_t index, unsigned reg, uint64_t *value);
uint64_t alpha_constant_argument(Run run, unsigned argument);

/* encode.c */
extern const Assembler alpha_assembler;
/* Subtracts a place's address from a register, and adds that of the first instruction written. */
void alpha_put_distance_back(Code *code, unsigned reg, Place place, size_t from);
bool alpha_apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value);
void alpha_write_jump(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to);

/* lower.c */
void alpha_put_copy(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
void alpha_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at);
void alpha_put_slot_branch(Code *code, uint64_t slot, bool is_call);
void alpha_put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at);
void alpha_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at);
void alpha_put_twin_jump(Code *code, const TwinJump *jump, Position at);
void alpha_put_system(Code *code, Run run, Position at);

extern const Describer alpha_describer;
extern const Probing alpha_probing;
extern const Target target_alpha;

#endif
