/* conditions.h: the condition codes, which ARM and AArch64 share. */
#ifndef INLAY_RUNTIME_ARM_CONDITIONS_H
#define INLAY_RUNTIME_ARM_CONDITIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Each odd condition is the opposite of the one before it. */
static inline bool arm_condition_holds(uint32_t condition, uint64_t flags)
{
    bool negative = flags >> 31 & 1, zero = flags >> 30 & 1, carry = flags >> 29 & 1, overflow = flags >> 28 & 1;
    const bool even[] = {
        zero, carry, negative, overflow, carry && !zero, negative == overflow, !zero && negative == overflow, true};
    return even[condition / 2] != condition % 2;
}

#endif
