/* literals.c: addresses by way of literals, which take an instruction less than MOVW and MOVT. */
#include "target/arm/arm.h"

ArmLiterals arm_put_literal_loads(Code *code, unsigned first, unsigned second)
{
    ArmLiterals literals = {.load = code->bytes.size};
    if (code->mode && second != ARM_NONE) {
        arm_put(code, 0xe9df0000 | first << 12 | second << 8, 0); /* ldrd */
        return literals;
    }
    arm_put_transfer(code, true, first, ARM_PC, 0);
    if (second != ARM_NONE)
        arm_put_transfer(code, true, second, ARM_PC, 0);
    return literals;
}

void arm_add_pc(Code *code, ArmLiterals *literals, unsigned reg, Place place)
{
    literals->places[literals->count] = place;
    literals->sums[literals->count++] = code->bytes.size;
    arm_put_data(code, ARM_ADD, reg, reg, ARM_PC, ARM_LSL, 0);
}

/* Their size does not depend on their alignment. */
void arm_put_literals(Code *code, const ArmLiterals *literals)
{
    if (!literals->count)
        return;
    unsigned before = code->mode ? arm_misalignment(code) : 0, ahead = code->mode ? 4 : 8;
    arm_put_padding(code, before);
    size_t distance = (code->bytes.size - literals->load - ahead + 3) / 4 * 4;
    for (size_t i = 0; i < (code->mode ? 1 : literals->count); i++) {
        uint8_t *load = code->bytes.data + literals->load + 4 * i;
        size_t offset = code->mode && literals->count == 2 ? distance / 4 : distance;
        arm_store_word(load, arm_load_word(load, code->mode) | (uint32_t)offset, code->mode);
    }
    for (size_t i = 0; i < literals->count; i++) {
        code_put_field(code, literals->places[i], ARM_FIELD_RELATIVE_WORD, 0);
        put_uint(&code->bytes, code->bytes.size - literals->sums[i] - ahead, 4);
    }
    arm_put_padding(code, code->mode ? 2 - before : 0);
}
