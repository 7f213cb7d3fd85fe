/* aarch64.h: what the files of the AArch64 target share.
 *
 * What is odd about this machine:
 * - An address takes two instructions. `adrp` gives its page, which is the same from anywhere, so only that is patched.
 * - Branches reach 32 KiB, 1 MiB or 128 MiB, and loads of constants among the code 1 MiB.
 * - Any call may change x16 and x17, since linkers use them, so they are nearly always free.
 * - The number 31 names the stack pointer in some fields, and zero in the others.
 * - Return addresses may be signed. The signature is of whatever the link register holds, so the copy's serve. */
#ifndef INLAY_TARGET_AARCH64_AARCH64_H
#define INLAY_TARGET_AARCH64_AARCH64_H

#include "target/describe.h"
#include "target/risc/risc.h"

enum { X8 = 8, X16 = 16, X17, X18, X28 = 28, X29, X30, A64_SP, A64_ZERO = A64_SP };

/* The sets of an Insn. */
enum { A64_FLAGS = 1, A64_LINK = 2 };

/* The forms of a Fixup. Those that add to what the field holds say so. */
enum {
    A64_JUMP,
    A64_BRANCH,
    A64_TEST,
    A64_PAGE,
    A64_HIGH,             /* the bits from 12 up, for `add` */
    A64_ADDED_UPPER,      /* those from 16 up, for `movz` */
    A64_LOW = FORM_STAYS, /* the low 12, for `add` */
    A64_ADDED_LOW,        /* the same, for a load or store of 8 bytes */
};

/* Instructions, with zeros in their other fields. */
#define A64_NOP 0xd503201fU
#define A64_B 0x14000000U
#define A64_BL 0x94000000U
#define A64_B_IF 0x54000000U
#define A64_BR 0xd61f0000U
#define A64_BLR 0xd63f0000U
#define A64_ADRP 0x90000000U
#define A64_ADD 0x91000000U
#define A64_SUB 0xd1000000U
#define A64_MOVE_UPPER 0xd2a00000U
#define A64_LDR 0xf9400000U
#define A64_STR 0xf9000000U
#define A64_GET_THREAD 0xd53bd040U
#define A64_SET_THREAD 0xd51bd040U

/* The usual places of register numbers. */
static inline unsigned a64_d(uint32_t word)
{
    return bits(word, 4, 0);
}

static inline unsigned a64_n(uint32_t word)
{
    return bits(word, 9, 5);
}

static inline unsigned a64_m(uint32_t word)
{
    return bits(word, 20, 16);
}

static inline bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

/* For a field in which 31 is zero. */
static inline uint64_t a64_plain(unsigned reg)
{
    return reg == A64_ZERO ? 0 : register_set(reg);
}

/* memory.c. What an instruction of the group of loads and stores does. */
typedef struct {
    RegisterUse use;
    int64_t offset;
    uint32_t size;
    uint8_t base, index;      /* NO_REGISTER for none; with no base, the offset is from the instruction */
    uint8_t extension, shift; /* of the index, as the instruction has them */
    bool loads, stores, is_atomic, is_vector;
    uint32_t traits; /* INSN_* */
} MemoryUse;

static inline bool a64_is_memory(uint32_t word)
{
    return matches(word, 0x0a000000, 0x08000000);
}

MemoryUse a64_memory_use(uint32_t word);
bool a64_may_store(const Insn *insn, const uint8_t *bytes);

/* decode.c */
bool a64_decode(Slice bytes, uint64_t address, Insn *out);
RegisterUse a64_register_use(const Insn *insn, const uint8_t *bytes);
/* What `adr` or `adrp` gives. */
uint64_t a64_address_of(uint32_t word, uint64_t address);

static inline bool a64_is_address(uint32_t word)
{
    return matches(word, 0x1f000000, 0x10000000);
}

/* Of a branch through a register. */
static inline bool a64_authenticates(uint32_t word)
{
    return bits(word, 11, 11);
}

static inline unsigned a64_target_register(uint32_t word)
{
    return a64_authenticates(word) && bits(word, 24, 21) == 2 ? X30 : a64_n(word);
}

/* patterns.c */
void a64_refine(Run run, const Surroundings *surroundings, Insn *last);
JumpKind a64_classify_jump(Run run, Dispatch *out);
/* The constant that a register holds before an instruction of the run. */
bool a64_constant_in(Run run, size_t index, unsigned reg, uint64_t *value);
uint64_t a64_constant_argument(Run run, unsigned argument);

/* encode.c */
extern const Assembler a64_assembler;
bool a64_apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value);
void a64_write_jump(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to);

/* lower.c */
void a64_put_copy(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
void a64_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at);
void a64_put_slot_branch(Code *code, uint64_t slot, bool is_call);
void a64_put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at);
void a64_put_slot_test(Code *code, uint64_t slot, uint64_t expected, Place otherwise);
void a64_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at);
void a64_put_twin_jump(Code *code, const TwinJump *jump, Position at);
void a64_put_system(Code *code, Run run, Position at);

extern const Describer a64_describer;
extern const Probing a64_probing;
extern const Target target_aarch64;

#endif
