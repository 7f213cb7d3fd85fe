/* operands.c: the memory that an instruction touches, and where a branch leads, as formulas. */
#include "target/x86/x86.h"

static Source source_of(ZydisRegister reg)
{
    return (Source)x86_register(reg);
}

static Formula address_of(const Insn *insn, const Decoded *decoded, const ZydisDecodedOperand *operand)
{
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        return formula_of(FORMULA_ORIGINAL, NO_SOURCE, (int64_t)insn_end(insn) + operand->mem.disp.value);
    Formula address = formula_of(FORMULA_SUM, source_of(operand->mem.base), operand->mem.disp.value);
    address.index = source_of(operand->mem.index);
    address.scale = address.index == NO_SOURCE ? 1 : operand->mem.scale;
    bool is_implied_stack = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && address.base == RSP;
    bool is_narrow = x86_is_narrow(&decoded->info);
    address.traits =
        (is_narrow || (decoded->info.address_width == 32 && !is_implied_stack) ? FORMULA_IS_NARROW : 0) |
        (operand->mem.segment == (is_narrow ? ZYDIS_REGISTER_GS : ZYDIS_REGISTER_FS) ? FORMULA_IN_THREAD : 0);
    if (is_implied_stack && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        address.offset -= operand->size / 8;
    else if (!is_implied_stack && address.base == RSP && decoded->info.mnemonic == ZYDIS_MNEMONIC_POP)
        address.offset += operand->size / 8;
    return address;
}

static bool touches_nothing(const ZydisDecodedInstruction *info)
{
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
        return true;
    default:
        return info->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
    }
}

static uint64_t measuring(unsigned kind, unsigned element, unsigned lane, unsigned mask)
{
    return (uint64_t)kind << X86_MEASURE_KIND_SHIFT | element << X86_MEASURE_ELEMENT_SHIFT |
           lane << X86_MEASURE_LANE_SHIFT | mask << X86_MEASURE_MASK_SHIFT;
}

static unsigned number_of(ZydisRegister reg)
{
    return (uint8_t)ZydisRegisterGetId(reg);
}

static void note_repeat(const ZydisDecodedInstruction *info, Access *access)
{
    enum { COMPARE_BYTES = 0xa6, SCAN_BYTES = 0xae };
    unsigned opcode = info->opcode & ~1U;
    unsigned kind = opcode == COMPARE_BYTES ? X86_MEASURE_COMPARE
                    : opcode == SCAN_BYTES  ? X86_MEASURE_SCAN
                                            : X86_MEASURE_REPEAT;
    access->measure = measuring(kind, access->size, 0, 0) |
                      (info->attributes & ZYDIS_ATTRIB_HAS_REPNE ? X86_MEASURE_UNTIL_EQUAL : 0U);
    access->count = RCX;
    access->other = kind == X86_MEASURE_SCAN ? RAX : access->address.base == RSI ? RDI : RSI;
}

/* Two kinds of instruction add a register to their operand's address in ways that no formula can say. */
static void note_index(const Decoded *decoded, Access *access)
{
    bool is_table = decoded->info.mnemonic == ZYDIS_MNEMONIC_XLAT;
    if (!is_table &&
        (decoded->info.meta.category != ZYDIS_CATEGORY_BITBYTE || decoded->info.operand_count_visible != 2 ||
         decoded->operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER))
        return;
    access->measure = measuring(is_table ? X86_MEASURE_TABLE : X86_MEASURE_BIT, access->size, 0, 0);
    access->count = is_table ? RAX : source_of(decoded->operands[1].reg.value);
}

static bool has_mask_register(const ZydisDecodedInstruction *info)
{
    return info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && info->avx.mask.reg > ZYDIS_REGISTER_K0;
}

/* Shuffles and the like read all of their operand, whatever the mask: their exception classes end in NF, "no fault
 * suppression". */
static bool mask_limits_access(const ZydisDecodedInstruction *info, const ZydisDecodedOperand *operand)
{
    switch (info->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1NF:
    case ZYDIS_EXCEPTION_CLASS_E2NF:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E4NF:
    case ZYDIS_EXCEPTION_CLASS_E5NF:
    case ZYDIS_EXCEPTION_CLASS_E6NF:
    case ZYDIS_EXCEPTION_CLASS_E9NF:
    case ZYDIS_EXCEPTION_CLASS_E10NF:
    case ZYDIS_EXCEPTION_CLASS_E11NF:
        return false;
    default:
        return has_mask_register(info) && !info->avx.broadcast.mode && operand->element_count;
    }
}

static void note_mask(const Decoded *decoded, const ZydisDecodedOperand *operand, Access *access)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    ZydisMnemonic mnemonic = info->mnemonic;
    unsigned element = operand->element_size / 8;
    if (mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS || mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
        mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ) {
        element = mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD ? 4 : 8;
        access->measure =
            measuring(X86_MEASURE_SPAN, element, access->size / element, number_of(decoded->operands[1].reg.value)) |
            X86_MEASURE_VECTOR_MASK;
    } else if (mask_limits_access(info, operand)) {
        bool is_packed = info->meta.category == ZYDIS_CATEGORY_COMPRESS || info->meta.category == ZYDIS_CATEGORY_EXPAND;
        access->measure = measuring(is_packed ? X86_MEASURE_PACKED : X86_MEASURE_SPAN, element, operand->element_count,
                                    number_of(info->avx.mask.reg));
    }
    access->size = access->measure ? element : access->size;
}

/* The opcode's lowest bit chooses indices of 64 bits. The wider of index and element sets the number of lanes. */
static size_t list_lanes(const Decoded *decoded, const ZydisDecodedOperand *operand, Access whole, Access *out)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    bool is_wide = info->opcode & 1, is_evex = info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    unsigned element = (is_evex ? info->raw.evex.W : info->raw.vex.W) ? 8 : 4;
    unsigned lanes = info->avx.vector_length / 8U / (is_wide ? 8 : element);
    unsigned mask = number_of(is_evex ? info->avx.mask.reg : decoded->operands[2].reg.value);
    for (unsigned lane = 0; lane < lanes; lane++) {
        out[lane] = whole;
        out[lane].size = element;
        out[lane].measure = measuring(X86_MEASURE_GATHER, element, lane, mask) |
                            (uint64_t)number_of(operand->mem.index) << X86_MEASURE_INDEX_SHIFT |
                            (uint64_t)operand->mem.scale << X86_MEASURE_SCALE_SHIFT |
                            (is_wide ? X86_MEASURE_WIDE_INDEX : 0U) | (is_evex ? 0U : X86_MEASURE_VECTOR_MASK);
    }
    return lanes;
}

/* What is read comes first. */
size_t x86_accesses(const Insn *insn, const uint8_t *bytes, Access out[MOST_ACCESSES])
{
    Decoded decoded;
    if (insn->flow == FLOW_SYSTEM || !x86_decode_again(insn, bytes, &decoded) || touches_nothing(&decoded.info))
        return 0;
    size_t count = 0;
    for (const ZydisDecodedOperand *operand = decoded.operands; operand < decoded.operands + decoded.info.operand_count;
         operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM && operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB))
            continue;
        Access access = {address_of(insn, &decoded, operand),
                         operand->size / 8U,
                         operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
                         operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
                         .count = NO_SOURCE,
                         .other = NO_SOURCE};
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            return list_lanes(&decoded, operand, access, out);
        if (decoded.info.meta.category == ZYDIS_CATEGORY_STRINGOP &&
            (decoded.info.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)))
            note_repeat(&decoded.info, &access);
        else
            note_mask(&decoded, operand, &access);
        note_index(&decoded, &access);
        bool goes_first = count && !out[0].reads;
        out[count++] = goes_first ? out[0] : access;
        out[0] = goes_first ? access : out[0];
    }
    return count;
}

Formula x86_target_of(const Insn *insn, const uint8_t *bytes)
{
    Decoded decoded;
    if (insn->flow == FLOW_RETURN)
        return (Formula)X86_RETURN_ADDRESS;
    if ((insn->flow != FLOW_CALL_INDIRECT && insn->flow != FLOW_JUMP_INDIRECT) ||
        !x86_decode_again(insn, bytes, &decoded))
        return formula_of(FORMULA_ORIGINAL, NO_SOURCE,
                          (int64_t)(insn->reference_kind == REFERS_TO_TARGET ? insn_reference(insn) : insn_end(insn)));
    if (decoded.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        return formula_of(FORMULA_SUM, source_of(decoded.operands[0].reg.value), 0);
    Formula slot = address_of(insn, &decoded, &decoded.operands[0]);
    slot.traits |= FORMULA_LOADS;
    return slot;
}

/* The condition is the opcode of the branch's short form. */
Formula x86_condition_of(const Insn *insn, const uint8_t *bytes)
{
    Decoded decoded;
    if (!x86_decode_again(insn, bytes, &decoded) || decoded.info.mnemonic == ZYDIS_MNEMONIC_XBEGIN)
        return formula_of(FORMULA_SUM, NO_SOURCE, 0);
    if ((decoded.info.opcode & 0xf0) != 0xe0)
        return formula_of(FORMULA_TAKEN, NO_SOURCE, SHORT_JUMP_IF | (decoded.info.opcode & 0xf));
    Formula condition = formula_of(FORMULA_TAKEN, RCX, decoded.info.opcode);
    condition.traits = decoded.info.address_width == 32 ? FORMULA_IS_NARROW : 0;
    return condition;
}

Formula x86_argument(unsigned index, bool is_before_call)
{
    if (index < COUNT_OF(x86_argument_registers))
        return formula_of(FORMULA_SUM, x86_argument_registers[index], 0);
    Formula word = X86_RETURN_ADDRESS;
    word.offset = 8 * (int64_t)(index - COUNT_OF(x86_argument_registers) + !is_before_call);
    return word;
}
