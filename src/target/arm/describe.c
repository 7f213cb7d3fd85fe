/* describe.c: what an instruction is for, and its text. */
#include "target/arm/arm.h"
#include "target/capstone.h"

#include <stdio.h>

/* Capstone learns a Thumb instruction's condition only from an IT instruction before it. */
static bool text_of(const Insn *insn, const ArmOp *op, const uint8_t *bytes, InsnText *text)
{
    uint8_t with_it[6] = {(uint8_t)((insn->context & 0xf0) | 8), 0xbf};
    size_t extra = insn->context ? 2 : 0;
    memcpy(with_it + extra, bytes, op->size);
    Slice all = {with_it, extra + op->size};
    return insn->mode ? capstone_text(DIALECT_THUMB, all, insn->address - extra, text) ||
                            capstone_text(DIALECT_CORTEX_M, all, insn->address - extra, text)
                      : capstone_text(DIALECT_ARM, all, insn->address, text);
}

static InlayClass class_of(const Insn *insn, const ArmOp *op)
{
    static const uint8_t by_flow[] = {
        [FLOW_JUMP] = INLAY_JUMP,          [FLOW_BRANCH] = INLAY_BRANCH,      [FLOW_CALL] = INLAY_CALL,
        [FLOW_JUMP_INDIRECT] = INLAY_JUMP, [FLOW_CALL_INDIRECT] = INLAY_CALL, [FLOW_RETURN] = INLAY_RETURN,
        [FLOW_SYSTEM] = INLAY_SYSTEM_CALL, [FLOW_STOP] = INLAY_OTHER};
    if (insn->flow != FLOW_ON)
        return by_flow[insn->flow];
    if (op->kind == ARM_NOP || op->kind == ARM_EXCLUSIVE)
        return op->kind == ARM_NOP ? INLAY_NO_OP : INLAY_ATOMIC;
    if (op->loads || op->stores || op->kind == ARM_MOVT || (op->kind == ARM_MOV && !op->shift))
        return INLAY_MOVE;
    return op->kind <= ARM_ARITHMETIC ? INLAY_INTEGER : INLAY_OTHER;
}

static bool is_among(const char *name, const char *stems)
{
    for (size_t size; *stems; stems += size + (stems[size] == ' ')) {
        size = strcspn(stems, " ");
        if (strcspn(name, ".") == size && strncmp(name, stems, size) == 0)
            return true;
    }
    return false;
}

/* The mnemonics of floating-point and vector instructions are regular, and end with the type of their elements. */
static void describe_arithmetic(const ArmOp *op, const InsnText *text, InsnFacts *facts)
{
    const char *name = text->mnemonic, *type = strstr(name, ".f");
    bool is_vector = op->is_thumb ? (op->word >> 24 & 0xef) == 0xef || op->word >> 24 == 0xf9 : op->word >> 27 == 0x1e;
    if (is_vector)
        facts->vector_width = strchr(text->operands, 'q') || op->access_size > 8 ? 128 : 64;
    if (op->loads || op->stores ||
        is_among(name, "vmov vmrs vmsr vdup vext vswp vtbl vtbx vtrn vuzp vzip vrev16 vrev32 vrev64")) {
        facts->kind = INLAY_MOVE;
        return;
    }
    facts->kind = type ? INLAY_FLOAT : INLAY_INTEGER;
    if (!type)
        return;
    facts->precision = type[2] == '1' ? PRECISION_HALF : type[2] == '3' ? PRECISION_SINGLE : PRECISION_DOUBLE;
    unsigned each = is_among(name, "vmla vmls vnmla vnmls vfma vfms vfnma vfnms vrecps vrsqrts") ? 2
                    : is_among(name, "vadd vsub vmul vnmul vdiv vsqrt vmin vmax vpadd vpmin vpmax vabd vrecpe vrsqrte")
                        ? 1
                        : 0;
    facts->flops = (uint16_t)(each * (is_vector ? facts->vector_width / (16U << facts->precision) : 1));
}

/* An opcode is named without its condition. */
static InsnFacts facts_of(Slice bytes, uint64_t site)
{
    Insn insn;
    InsnFacts facts = {.opcode = "(bad)"};
    if (!arm_decode(bytes, site, &insn))
        return facts;
    ArmOp op = arm_operation(&insn, bytes.data);
    facts = (InsnFacts){class_of(&insn, &op), .loads = op.loads, .stores = op.stores, .opcode = ".inst"};
    uint8_t plain[4];
    memcpy(plain, bytes.data, op.size);
    if (!insn.mode && op.condition != ARM_ALWAYS && insn.flow != FLOW_BRANCH)
        plain[3] = (uint8_t)(ARM_ALWAYS << 4 | (plain[3] & 0xf));
    insn.context = insn.context ? ARM_ALWAYS << 4 | 8 : 0;
    InsnText text;
    if (!text_of(&insn, &op, plain, &text))
        return facts;
    char *width = strstr(text.mnemonic, ".w");
    (void)snprintf(facts.opcode, sizeof facts.opcode, "%.*s", width ? (int)(width - text.mnemonic) : OPCODE_SIZE - 1,
                   text.mnemonic);
    if (op.kind == ARM_COPROCESSOR && text.mnemonic[0] == 'v')
        describe_arithmetic(&op, &text, &facts);
    return facts;
}

static const char *disassemble(Arena *arena, Slice bytes, uint64_t site)
{
    Insn insn;
    if (!arm_decode(bytes, site, &insn))
        return "(bad)";
    ArmOp op = arm_operation(&insn, bytes.data);
    InsnText text;
    if (!text_of(&insn, &op, bytes.data, &text))
        return arena_printf(arena, ".inst  0x%0*x", 2 * op.size, op.word);
    if (insn.reference_kind == REFERS_TO_TARGET && op.kind != ARM_BX) {
        const char *comma = strchr(text.operands, ',');
        return arena_printf(arena, "%-6s %.*s%x", text.mnemonic, comma ? (int)(comma + 2 - text.operands) : 0,
                            text.operands, (unsigned)insn_reference(&insn));
    }
    return *text.operands ? arena_printf(arena, "%-6s %s", text.mnemonic, text.operands)
                          : arena_printf(arena, "%s", text.mnemonic);
}

const Describer arm_describer = {facts_of, disassemble, .fresh_frame_size = 0};
