/* decode.c: where an instruction leads, and which general registers it uses. The opcode says nearly all. */
#include "target/alpha/alpha.h"

enum {
    ARGUMENTS = 0x3f << A0,
    HELPER_ARGUMENTS = 1 << T10 | 1 << T11,
    FIRST_USER_FUNCTION = 0x80,
    LAST_USER_FUNCTION = 0xbf
};

static uint64_t set_of(unsigned reg)
{
    return reg == ALPHA_ZERO ? 0 : register_set(reg);
}

unsigned alpha_access_size(uint32_t word)
{
    static const uint8_t sizes[OP_BR] = {
        [0x0a] = 1, 8, 2, 2, 1, 8, [OP_FIRST_FLOAT_ACCESS] = 4, 8, 4, 8, 4, 8, 4, 8, 4, 8, 4, 8, 4, 8, 4, 8};
    bool is_prefetch = field_a(word) == ALPHA_ZERO && !alpha_stores(word);
    return opcode_of(word) < OP_BR && !is_prefetch ? sizes[opcode_of(word)] : 0;
}

bool alpha_stores(uint32_t word)
{
    unsigned opcode = opcode_of(word);
    return (opcode > 0x0c && opcode <= OP_STQ_U) || (opcode >= OP_FIRST_FLOAT_ACCESS && opcode < OP_BR && (opcode & 4));
}

bool alpha_may_store(const Insn *insn, const uint8_t *bytes)
{
    (void)insn;
    unsigned opcode = opcode_of(risc_word(bytes));
    return alpha_stores(risc_word(bytes)) || opcode == OP_FIRMWARE ||
           (opcode >= OP_TO_FLOAT && opcode <= OP_MISCELLANY);
}

static RegisterUse uses(uint64_t read, uint64_t written, bool may_fault)
{
    return (RegisterUse){.read = read, .written = written, .may_fault = may_fault};
}

static RegisterUse of_operation(uint32_t word)
{
    unsigned opcode = opcode_of(word), function = bits(word, 11, 5);
    uint64_t result = set_of(field_c(word));
    if (opcode == OP_EXTENSIONS && function >= 0x70) /* from a floating-point register */
        return uses(0, result, false);
    bool is_conditional = opcode == OP_LOGIC && (function & 0xd) == 4;
    bool may_overflow = (opcode == OP_ARITHMETIC || opcode == OP_MULTIPLY) && (function & 0x44) == 0x40;
    return uses(set_of(field_a(word)) | (word & HAS_LITERAL ? 0 : set_of(field_b(word))) |
                    (is_conditional ? result : 0),
                result, may_overflow);
}

static RegisterUse of_access(uint32_t word)
{
    unsigned opcode = opcode_of(word);
    uint64_t data = opcode >= OP_FIRST_FLOAT_ACCESS && opcode < OP_LDL ? 0 : set_of(field_a(word));
    if (alpha_stores(word))
        return uses(set_of(field_b(word)) | data, opcode >= OP_STL_C ? data : 0, true);
    return uses(word == UNOP || reloads_global_pointer(word) ? 0 : set_of(field_b(word)), data,
                alpha_access_size(word) != 0);
}

static RegisterUse of_link(uint32_t word, uint64_t read)
{
    unsigned link = field_a(word);
    return uses(read | (link == RA || link == ALPHA_ZERO || link == GP ? 0 : HELPER_ARGUMENTS), set_of(link), false);
}

RegisterUse alpha_register_use(const Insn *insn, const uint8_t *bytes)
{
    (void)insn;
    uint32_t word = risc_word(bytes);
    unsigned opcode = opcode_of(word);
    if (word == CALLSYS)
        return uses(set_of(V0) | ARGUMENTS, set_of(V0) | set_of(A3), false);
    if (opcode == OP_FIRMWARE)
        return word == RDUNIQ ? uses(0, set_of(V0), false) : uses(set_of(A0), 0, true);
    if (opcode == OP_BR || opcode == OP_BSR || opcode == OP_JUMP)
        return of_link(word, opcode == OP_JUMP ? set_of(field_b(word)) : 0);
    if (opcode > OP_BR || opcode == OP_TO_FLOAT)
        return uses(opcode >= OP_BLBC || opcode == OP_TO_FLOAT ? set_of(field_a(word)) : 0, 0, false);
    if (opcode == OP_MISCELLANY) /* barriers, hints for the cache, and counters, which may write */
        return uses(bits(word, 15, 15) ? set_of(field_a(word)) | set_of(field_b(word)) : 0,
                    bits(word, 15, 15) ? set_of(field_a(word)) : 0, true);
    if (opcode > OP_TO_FLOAT && opcode < OP_MISCELLANY)
        return uses(0, 0, true);
    return (opcode >= OP_ARITHMETIC && opcode <= OP_MULTIPLY) || opcode == OP_EXTENSIONS ? of_operation(word)
                                                                                         : of_access(word);
}

static void set_call(uint32_t word, FlowKind flow, Insn *insn)
{
    insn->flow = (uint8_t)flow;
    insn->traits |= field_a(word) == RA ? 0 : INSN_CALLS_HELPER;
}

static void decode_branch(uint32_t word, Insn *insn)
{
    bool links = opcode_of(word) == OP_BR || opcode_of(word) == OP_BSR;
    int32_t distance = (signed_bits(word, 20, 0) + 1) * RISC_WORD;
    if (links && field_a(word) != ALPHA_ZERO && distance == RISC_WORD) { /* it only reads its own address */
        insn->writes = field_a(word) == RA ? ALPHA_LINK : 0;
        return;
    }
    insn->reference_kind = REFERS_TO_TARGET;
    insn->reference = distance;
    insn->flow = links ? FLOW_JUMP : FLOW_BRANCH;
    if (links && field_a(word) != ALPHA_ZERO)
        set_call(word, FLOW_CALL, insn);
}

static void decode_jump(uint32_t word, Insn *insn)
{
    bool is_through_link = field_b(word) == RA;
    if (field_a(word) != ALPHA_ZERO)
        set_call(word, FLOW_CALL_INDIRECT, insn);
    else
        insn->flow = bits(word, 15, 14) == KIND_RET ? FLOW_RETURN : FLOW_JUMP_INDIRECT;
    insn->writes = insn->flow == FLOW_RETURN && !is_through_link ? ALPHA_LINK : 0;
    insn->reads = insn->flow != FLOW_RETURN && is_through_link ? ALPHA_LINK : 0;
}

static void decode_other(uint32_t word, RegisterUse use, Insn *insn)
{
    enum { NOP = 0x47ff041f, FLOAT_NOP = 0x5fff041f };
    unsigned opcode = opcode_of(word);
    bool is_in_frame = alpha_access_size(word) && (field_b(word) == ALPHA_SP || field_b(word) == FP);
    insn->reads = (use.read & set_of(RA)) && !is_in_frame ? ALPHA_LINK : 0;
    insn->writes = use.written & set_of(RA) ? ALPHA_LINK : 0;
    insn->traits = (is_in_frame && !alpha_stores(word) ? INSN_STACK_READ : 0U) |
                   (word == UNOP || word == NOP || word == FLOAT_NOP ? INSN_NO_OP | INSN_PADDING : 0U) |
                   (opcode == OP_LDL_L || opcode == OP_LDQ_L ? INSN_LOCKS : 0U) |
                   (opcode == OP_STL_C || opcode == OP_STQ_C ? INSN_UNLOCKS : 0U);
    if (operation_of(word) == BIS && field_c(word) == ALPHA_SP && !(use.read & set_of(FP)))
        insn->traits |= INSN_STACK_SWITCH;
    if (word == CALLSYS || word == WRUNIQ)
        insn->flow = FLOW_SYSTEM;
}

bool alpha_decode(Slice bytes, uint64_t address, Insn *out)
{
    enum { RESERVED = 0xfe | 1 << 0x19 | 1 << 0x1b | 3 << 0x1d };
    if (bytes.size < RISC_WORD || address % RISC_WORD)
        return false;
    uint32_t word = risc_word(bytes.data);
    unsigned opcode = opcode_of(word);
    *out = (Insn){address, .length = RISC_WORD};
    if (word == 0) { /* halt */
        out->flow = FLOW_STOP;
        out->traits = INSN_UNLIKELY | INSN_PADDING;
    } else if (opcode >= OP_BR) {
        decode_branch(word, out);
    } else if (opcode == OP_JUMP) {
        decode_jump(word, out);
    } else {
        decode_other(word, alpha_register_use(NULL, bytes.data), out);
    }
    if (opcode == OP_FIRMWARE)
        return word == 0 || (word >= FIRST_USER_FUNCTION && word <= LAST_USER_FUNCTION);
    return opcode >= OP_FIRST_FLOAT_ACCESS || (opcode != 0x1f && !(RESERVED >> opcode & 1));
}
