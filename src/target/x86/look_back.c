/* look_back.c: what the instructions before a jump or a call put into registers, in 64-bit and 32-bit code. */
#include "target/x86/look_back.h"

enum { LARGEST_BOUND = 1 << 16 };

void x86_start_look_back(LookBack *look, Run run)
{
    look->run = run;
    look->first = run.count > LOOK_BACK ? run.count - LOOK_BACK : 0;
    look->decoded_bits = 0;
}

const Decoded *x86_decoded_at(LookBack *look, size_t index)
{
    size_t slot = index - look->first;
    if (!(look->decoded_bits >> slot & 1))
        x86_decode_again(&look->run.insns[index], run_bytes(look->run, index), &look->decoded[slot]);
    look->decoded_bits |= 1U << slot;
    return &look->decoded[slot];
}

size_t x86_find_writer(LookBack *look, size_t index, unsigned reg)
{
    while (reg != NO_REGISTER && index-- > look->first) {
        FlowKind flow = look->run.insns[index].flow;
        if (flow != FLOW_ON && flow != FLOW_BRANCH)
            break;
        if (x86_registers_of(x86_decoded_at(look, index)).written >> reg & 1)
            return index;
    }
    return NOT_FOUND;
}

bool x86_find_constant(LookBack *look, size_t index, unsigned reg, uint64_t *value)
{
    size_t writer = x86_find_writer(look, index, reg);
    if (writer == NOT_FOUND)
        return false;
    const Insn *insn = &look->run.insns[writer];
    const Decoded *decoded = x86_decoded_at(look, writer);
    const ZydisDecodedOperand *operands = decoded->operands;
    if (insn->reference_kind == REFERS_TO_ADDRESS && operands[0].size == decoded->info.stack_width)
        *value = insn_reference(insn);
    else if (decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
             operands[0].size >= 32)
        *value = operands[0].size == 32 ? (uint32_t)operands[1].imm.value.u : operands[1].imm.value.u;
    else if (decoded->info.mnemonic == ZYDIS_MNEMONIC_XOR && !x86_registers_of(decoded).read)
        *value = 0;
    else
        return false;
    return true;
}

bool x86_constant_in(Run run, unsigned reg, uint64_t *value)
{
    LookBack look;
    x86_start_look_back(&look, run);
    return x86_find_constant(&look, run.count - 1, reg, value);
}

bool x86_gives_pointer(LookBack *look, size_t index)
{
    const ZydisDecodedInstruction *info = &x86_decoded_at(look, index)->info;
    return info->mnemonic == ZYDIS_MNEMONIC_MOV || info->mnemonic == ZYDIS_MNEMONIC_POP ||
           info->meta.category == ZYDIS_CATEGORY_CMOV || look->run.insns[index].reference_kind == REFERS_TO_ADDRESS;
}

/* A bound that follows from how the index was made. */
static uint64_t firm_bound(LookBack *look, size_t load, unsigned index)
{
    size_t writer = x86_find_writer(look, load, index);
    if (writer == NOT_FOUND)
        return 0;
    const Decoded *decoded = x86_decoded_at(look, writer);
    const ZydisDecodedOperand *operands = decoded->operands;
    if (operands[0].size < 32)
        return 0;
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_MOVZX && operands[1].size == 8)
        return 256;
    bool is_masked = decoded->info.mnemonic == ZYDIS_MNEMONIC_AND && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                     operands[1].imm.value.u < LARGEST_BOUND;
    return is_masked ? operands[1].imm.value.u + 1 : 0;
}

/* The bound that the last branch tests, if it is an unsigned comparison. It is probably that of the index. */
static uint64_t tested_bound(LookBack *look, size_t load)
{
    size_t at = load;
    while (at > look->first && look->run.insns[at].flow != FLOW_BRANCH)
        at--;
    ZydisMnemonic branch = x86_decoded_at(look, at)->info.mnemonic;
    if (branch != ZYDIS_MNEMONIC_JNBE && branch != ZYDIS_MNEMONIC_JNB)
        return 0;
    while (at > look->first && !(look->run.insns[at].writes & SET_FLAGS))
        at--;
    const Decoded *test = x86_decoded_at(look, at);
    if ((test->info.mnemonic != ZYDIS_MNEMONIC_CMP && test->info.mnemonic != ZYDIS_MNEMONIC_SUB) ||
        test->operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return 0;
    uint64_t limit =
        test->operands[0].size == 8 ? (uint8_t)test->operands[1].imm.value.u : test->operands[1].imm.value.u;
    return limit < LARGEST_BOUND ? limit + (branch == ZYDIS_MNEMONIC_JNBE) : 0;
}

void x86_find_bound(LookBack *look, Dispatch *out)
{
    uint64_t firm = firm_bound(look, out->load, out->index), tested = tested_bound(look, out->load);
    out->bound_is_firm = firm && (!tested || firm <= tested);
    out->bound = out->bound_is_firm ? firm : tested;
}

bool x86_can_reorder(LookBack *look, const Dispatch *dispatch, uint64_t inputs)
{
    uint64_t result = x86_register_bit(dispatch->result);
    for (size_t i = dispatch->load + 1; i < look->run.count - 1; i++) {
        const Insn *insn = &look->run.insns[i];
        const Decoded *decoded = x86_decoded_at(look, i);
        RegisterUse use = x86_registers_of(decoded);
        if (i == dispatch->add)
            continue;
        if (insn->flow != FLOW_ON || (insn->reads & SET_FLAGS) || ((use.read | use.written) & result) ||
            (use.written & (inputs | 1U << RSP)) || decoded->info.mnemonic == ZYDIS_MNEMONIC_DIV ||
            decoded->info.mnemonic == ZYDIS_MNEMONIC_IDIV)
            return false;
        for (const ZydisDecodedOperand *operand = decoded->operands;
             operand < decoded->operands + decoded->info.operand_count; operand++)
            if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
                x86_register(operand->mem.base) != RSP)
                return false;
    }
    return true;
}
