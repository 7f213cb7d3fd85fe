/* operands.c: what probes can be told about an instruction, and how their compiled code finds its variables. */
#include "target/alpha/alpha.h"
#include "target/script.h"

static Source source_of(unsigned reg)
{
    return reg == ALPHA_ZERO ? NO_SOURCE : (Source)reg;
}

static size_t accesses(const Insn *insn, const uint8_t *bytes, Access out[MOST_ACCESSES])
{
    (void)insn;
    uint32_t word = risc_word(bytes), size = alpha_access_size(word);
    bool is_unaligned = opcode_of(word) == OP_LDQ_U || opcode_of(word) == OP_STQ_U;
    Formula address = formula_of(FORMULA_SUM, source_of(field_b(word)), displacement_of(word));
    address.scale = is_unaligned ? sizeof(uint64_t) : 1;
    address.traits = is_unaligned ? FORMULA_IS_ALIGNED : 0;
    *out = (Access){address, size, !alpha_stores(word), .writes = alpha_stores(word)};
    return size != 0;
}

static Formula target_of(const Insn *insn, const uint8_t *bytes)
{
    uint32_t word = risc_word(bytes);
    return opcode_of(word) == OP_JUMP ? formula_of(FORMULA_SUM, source_of(field_b(word)), 0) : risc_direct_target(insn);
}

static Formula condition_of(const Insn *insn, const uint8_t *bytes)
{
    (void)insn;
    uint32_t word = risc_word(bytes);
    return formula_of(FORMULA_TAKEN, opcode_of(word) >= OP_BLBC ? source_of(field_a(word)) : NO_SOURCE, word);
}

static Formula argument(unsigned index, bool is_before_call)
{
    (void)is_before_call;
    return risc_argument(index, A0, 6, ALPHA_SP);
}

static void place_variables(uint8_t *code, size_t size, uint32_t distance)
{
    uint32_t from_window = distance >> 16 ? memory_format(OP_LDAH, V0, S5, -(int64_t)(distance >> 16))
                                          : memory_format(OP_LDA, V0, S5, -(int64_t)distance);
    for (uint8_t *at = code; at + RISC_WORD <= code + size; at += RISC_WORD)
        if (risc_word(at) == RDUNIQ)
            store_uint(at, from_window, RISC_WORD);
}

const Probing alpha_probing = {
    RISC_PROBING,
    .stack_pointer = ALPHA_SP,
    .result = V0,
    .system_number = V0,
    .system_failure = A3,
    .system_arguments = {A0, A0 + 1, A0 + 2, A0 + 3, A0 + 4, A0 + 5},
    .return_instruction = {(const uint8_t *)"\x01\x80\xfa\x6b", RISC_WORD},
    .place_variables = place_variables,
    .accesses = accesses,
    .target_of = target_of,
    .condition_of = condition_of,
    .argument = argument,
    .return_address = {0, RA, NO_SOURCE, FORMULA_SUM, 1, 0},
};
