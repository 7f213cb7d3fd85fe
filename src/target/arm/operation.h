/* operation.h: an ARM or Thumb instruction taken apart, in terms that are the same for both encodings.
 *
 * Only what moving an instruction needs is kept: the registers and flags that it uses, the memory that it reaches, and
 * the operands of the few kinds that take part in branches. The readers follow the ARMv7 manual's decoding tables. */
#ifndef INLAY_TARGET_ARM_OPERATION_H
#define INLAY_TARGET_ARM_OPERATION_H

#include "base/bytes.h"

enum { ARM_R0, ARM_R1, ARM_R2, ARM_R3, ARM_R7 = 7, ARM_FP = 11, ARM_IP, ARM_SP, ARM_LR, ARM_PC, ARM_NONE = 0xff };

enum { ARM_SET_NZ = 1, ARM_SET_C = 2, ARM_SET_V = 4, ARM_SET_FLAGS = 7 };

/* The opposite of a condition differs from it in the lowest bit. */
typedef enum { ARM_EQ, ARM_NE, ARM_CS, ARM_CC, ARM_HI = 8, ARM_LS, ARM_ALWAYS = 14 } ArmCondition;

typedef enum { ARM_LSL, ARM_LSR, ARM_ASR, ARM_ROR } ArmShift;

typedef enum {
    /* d = n OP operand, where the operand is m shifted, or else `immediate`. The numbers are the ARM encoding's. */
    ARM_AND,
    ARM_EOR,
    ARM_SUB,
    ARM_RSB,
    ARM_ADD,
    ARM_ADC,
    ARM_SBC,
    ARM_RSC,
    ARM_TST,
    ARM_TEQ,
    ARM_CMP,
    ARM_CMN,
    ARM_ORR,
    ARM_MOV,
    ARM_BIC,
    ARM_MVN,
    ARM_ARITHMETIC, /* any other work on general registers */
    ARM_MOVT,
    ARM_TRANSFER,      /* loads or stores d, or a pair */
    ARM_TRANSFER_LIST, /* the same, for the registers in `list` */
    ARM_EXCLUSIVE,
    ARM_PRELOAD,
    ARM_COPROCESSOR, /* floating point and vectors included */
    ARM_B,           /* these four go `immediate` bytes from the PC */
    ARM_BL,
    ARM_BL_EXCHANGE,
    ARM_CBZ, /* tests m; its `test` is ARM_EQ or ARM_NE */
    ARM_BX,  /* these two go to m */
    ARM_BLX,
    ARM_TABLE_BRANCH,
    ARM_IT, /* `immediate` is the state that it sets */
    ARM_NOP,
    ARM_SVC,
    ARM_TRAP,
    ARM_SYSTEM, /* barriers, hints, breakpoints and status registers */
} ArmKind;

typedef struct {
    uint32_t word;      /* of a wide Thumb instruction, the first halfword is the upper one */
    uint32_t pc_fields; /* the bits of `word` that name the PC as a register to read */
    int32_t immediate;
    uint16_t read, written, list; /* registers; the PC is written only where it stands for a general one */
    uint8_t size, kind;
    uint8_t condition; /* from the encoding or from an IT instruction */
    uint8_t test;
    uint8_t d, n, m, shift_kind, shift;
    uint8_t flags_read, flags_written;
    bool is_thumb;
    bool is_unusual; /* compilers do not write it */

    /* Memory is reached at n, plus or minus the operand unless that is added afterwards. */
    uint16_t access_size;
    uint16_t offset_field; /* the bits of `word` that hold `immediate` */
    int16_t step;          /* what is added to n if it is written back; 0 if the operand is a register */
    bool loads, stores, subtracts, adds_afterwards, writes_back;
} ArmOp;

/* `it_state` is the IT state in which a Thumb instruction runs; 0 outside an IT block. False if it is undefined. */
bool arm_read_thumb(Slice bytes, unsigned it_state, ArmOp *op);
bool arm_read_a32(Slice bytes, ArmOp *op);

static inline unsigned arm_bit(unsigned reg)
{
    return reg <= ARM_PC ? 1U << reg : 0;
}

static inline unsigned arm_next_it_state(unsigned state)
{
    return state & 7 ? (state & 0xe0) | (state << 1 & 0x1f) : 0;
}

/* What the instruction at `address` reads as the PC. */
static inline uint32_t arm_pc_value(const ArmOp *op, uint64_t address)
{
    bool is_rounded = op->kind == ARM_BL_EXCHANGE || (op->n == ARM_PC && op->m == ARM_NONE);
    return op->is_thumb ? ((uint32_t)address + 4) & (is_rounded ? ~3U : ~0U) : (uint32_t)address + 8;
}

#endif
