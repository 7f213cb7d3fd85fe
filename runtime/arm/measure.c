/* measure.c: where an instruction leads and what memory it reaches, if a plain formula cannot say. */
#include "runtime/probe/probe.h"

static uint32_t shifted(uint32_t value, unsigned kind, unsigned amount, bool carry)
{
    enum { LSL, LSR, ASR, WHOLE = 32 };
    if (kind == LSL)
        return value << amount;
    if (kind == LSR)
        return amount == WHOLE ? 0 : value >> amount;
    if (kind == ASR)
        return (uint32_t)((int32_t)value >> (amount == WHOLE ? WHOLE - 1 : amount));
    return amount == WHOLE ? (uint32_t)carry << 31 | value >> 1 : value >> amount | value << (WHOLE - amount);
}

/* Leaves the address and the size in two of the thread's captured values. */
INLAY_FOR_COPY_(void, inlay_measure, size_t slot, uint32_t fields, uint32_t address, uint32_t index)
{
    enum { CARRY_SHIFT = 29 };
    ProbeScratch *scratch = &this_thread()->scratch;
    uint32_t offset = shifted(index, fields >> ARM_MEASURE_KIND_SHIFT & 3, fields >> ARM_MEASURE_AMOUNT_SHIFT & 63,
                              scratch->flags >> CARRY_SHIFT & 1);
    scratch->captured[slot] = address + (fields & ARM_MEASURE_SUBTRACTS ? -offset : offset);
    scratch->captured[slot + 1] =
        arm_condition_holds(fields >> ARM_MEASURE_CONDITION_SHIFT & 15, scratch->flags) ? (uint16_t)fields : 0;
}

uint32_t inlay_own_value(const ScriptFormula *formula, uint64_t base, uint64_t index, const ModuleData *module)
{
    uint32_t own = (uint32_t)(((formula->offset >> (ARM_OWN_SHIFT - 1)) + 1) / 2); /* the lower half may be negative */
    uint32_t start = (uint32_t)formula->offset + (formula->kind == FORMULA_ORIGINAL ? (uint32_t)module->base : 0);
    uint32_t distance = (uint32_t)index * formula->scale, value = start + (uint32_t)base + distance;
    if (!arm_condition_holds(own & 15, this_thread()->scratch.flags))
        return 0;
    if (own & ARM_OWN_IS_TABLE) {
        const uint8_t *entry = (const uint8_t *)((formula->base == NO_SOURCE ? start : (uint32_t)base) + distance);
        return start + 2 * (entry[0] | (formula->scale == 2 ? (uint32_t)entry[1] << 8 : 0));
    }
    value = formula->traits & FORMULA_LOADS ? *(const uint32_t *)value : value;
    return own & ARM_OWN_HAS_MODE ? plain_address(value) : value;
}
