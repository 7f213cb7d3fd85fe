/* fields.h: what the readers of the ARM and Thumb encodings share. */
#ifndef INLAY_TARGET_ARM_FIELDS_H
#define INLAY_TARGET_ARM_FIELDS_H

#include "target/arm/operation.h"

static inline unsigned field(const ArmOp *op, unsigned lowest, unsigned width)
{
    return op->word >> lowest & ((1U << width) - 1);
}

static inline bool flag(const ArmOp *op, unsigned position)
{
    return op->word >> position & 1;
}

static inline int32_t sign_extended(uint32_t value, unsigned width)
{
    return (int32_t)(value << (32 - width)) >> (32 - width);
}

static inline uint32_t rotated_right(uint32_t value, unsigned amount)
{
    return value >> amount % 32 | value << (32 - amount) % 32;
}

static inline uint8_t reads(ArmOp *op, unsigned reg)
{
    op->read |= (uint16_t)arm_bit(reg);
    return (uint8_t)reg;
}

static inline uint8_t writes(ArmOp *op, unsigned reg)
{
    op->written |= (uint16_t)arm_bit(reg);
    return (uint8_t)reg;
}

/* The register in the four bits from `lowest` on. */
static inline uint8_t reads_field(ArmOp *op, unsigned lowest)
{
    if (field(op, lowest, 4) == ARM_PC)
        op->pc_fields |= 0xfU << lowest;
    return reads(op, field(op, lowest, 4));
}

static inline uint8_t writes_field(ArmOp *op, unsigned lowest)
{
    return writes(op, field(op, lowest, 4));
}

/* Where all ones stand for no register. */
static inline void may_read_field(ArmOp *op, unsigned lowest)
{
    if (field(op, lowest, 4) != ARM_PC)
        reads_field(op, lowest);
}

static inline bool is_comparison(unsigned kind)
{
    return kind >= ARM_TST && kind <= ARM_CMN;
}

static inline ArmOp blank_operation(uint32_t word, unsigned size, bool is_thumb, unsigned condition)
{
    return (ArmOp){word,          .size = (uint8_t)size, .kind = ARM_ARITHMETIC, .condition = (uint8_t)condition,
                   .d = ARM_NONE, .n = ARM_NONE,         .m = ARM_NONE,          .is_thumb = is_thumb};
}

/* fields.c */
void arm_set_data_kind(ArmOp *op, unsigned kind, bool sets_flags);
/* m, shifted as a five-bit amount and its kind are encoded. */
void arm_set_shift(ArmOp *op, unsigned kind, unsigned amount);
/* One register, to or from `size` bytes. */
void arm_set_transfer(ArmOp *op, unsigned reg, unsigned size, bool loads);
/* Completes an address whose n and operand are known. */
void arm_set_indexing(ArmOp *op, bool adds, bool is_before, bool writes_back);
/* `size` bytes that start at n or end there, or a word further from it if `skips_word`. */
void arm_set_block(ArmOp *op, unsigned size, bool rises, bool skips_word, bool writes_back);
void arm_set_list(ArmOp *op, unsigned list, bool loads);
/* These read the low 28 and 24 bits of the word, which the two encodings share. */
bool arm_read_coprocessor(ArmOp *op);
bool arm_read_vector_transfer(ArmOp *op);

#endif
