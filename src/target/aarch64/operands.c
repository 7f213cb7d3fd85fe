/* operands.c: what probes can be told about an instruction, and how their compiled code finds its variables. */
#include "target/aarch64/aarch64.h"
#include "target/script.h"

enum { ARGUMENT_REGISTERS = 8 };

static size_t accesses(const Insn *insn, const uint8_t *bytes, Access out[MOST_ACCESSES])
{
    enum { WHOLE = 1, SIGNED = 4, ZEROED_BLOCK = 64 };
    uint32_t word = risc_word(bytes);
    if (matches(word, ~31U, 0xd50b7420)) { /* dc zva, whose block is this size on nearly every processor */
        *out = (Access){{0, (Source)a64_d(word), NO_SOURCE, FORMULA_SUM, ZEROED_BLOCK, FORMULA_IS_ALIGNED},
                        ZEROED_BLOCK,
                        .writes = true};
        return 1;
    }
    MemoryUse memory = a64_is_memory(word) ? a64_memory_use(word) : (MemoryUse){0};
    Formula address = {memory.offset, memory.base, memory.index, FORMULA_SUM, (uint8_t)(1U << memory.shift), 0};
    if (memory.index != NO_REGISTER && !(memory.extension & WHOLE))
        address.traits = FORMULA_HAS_NARROW_INDEX | (memory.extension & SIGNED ? FORMULA_HAS_SIGNED_INDEX : 0);
    if (memory.base == NO_REGISTER)
        address = formula_of(FORMULA_ORIGINAL, NO_SOURCE, (int64_t)insn->address + memory.offset);
    *out = (Access){address, memory.size, memory.loads, .writes = memory.stores};
    return memory.loads || memory.stores;
}

static Formula target_of(const Insn *insn, const uint8_t *bytes)
{
    if (insn->flow == FLOW_JUMP_INDIRECT || insn->flow == FLOW_CALL_INDIRECT || insn->flow == FLOW_RETURN)
        return (Formula){
            0, (Source)a64_target_register(risc_word(bytes)), NO_SOURCE, FORMULA_SUM, 1, FORMULA_IS_SIGNED_POINTER};
    return risc_direct_target(insn);
}

static Formula condition_of(const Insn *insn, const uint8_t *bytes)
{
    uint32_t word = risc_word(bytes);
    return formula_of(FORMULA_TAKEN, a64_register_use(insn, bytes).read ? (Source)a64_d(word) : NO_SOURCE, word);
}

static Formula argument(unsigned index, bool is_before_call)
{
    (void)is_before_call;
    return risc_argument(index, 0, ARGUMENT_REGISTERS, A64_SP);
}

static void place_variables(uint8_t *code, size_t size, uint32_t distance)
{
    uint32_t field = distance >> 12 ? 1 << 22 | distance >> 12 << 10 : distance << 10;
    for (uint8_t *at = code; at + RISC_WORD <= code + size; at += RISC_WORD)
        if (matches(risc_word(at), ~31U, A64_GET_THREAD))
            store_uint(at, A64_SUB | field | X28 << 5 | a64_d(risc_word(at)), RISC_WORD);
}

const Probing a64_probing = {
    RISC_PROBING,
    .stack_pointer = A64_SP,
    .result = 0,
    .system_number = X8,
    .system_arguments = {0, 1, 2, 3, 4, 5},
    .return_instruction = {(const uint8_t *)"\xc0\x03\x5f\xd6", RISC_WORD},
    .place_variables = place_variables,
    .accesses = accesses,
    .target_of = target_of,
    .condition_of = condition_of,
    .argument = argument,
    .return_address = {0, X30, NO_SOURCE, FORMULA_SUM, 1, FORMULA_IS_SIGNED_POINTER},
};
