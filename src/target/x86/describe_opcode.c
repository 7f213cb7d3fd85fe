/* describe_opcode.c: an instruction's name in AT&T syntax, as objdump and gdb spell it.
 *
 * Zydis has Intel's names. AT&T's differ in some conditions and conversions, and end in a size where no register
 * shows it. */
#include "target/x86/describe.h"

/* A name is a stem, a middle and an end, any of which can be empty. */
static void compose(char name[OPCODE_SIZE], const char *stem, size_t stem_size, const char *middle, const char *end)
{
    stpcpy(stpcpy(mempcpy(name, stem, stem_size), middle), end);
}

static const char *integer_suffix(unsigned bits)
{
    return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : "q";
}

static const char *x87_suffix(const ZydisDecodedOperand *memory)
{
    switch (memory->element_type) {
    case ZYDIS_ELEMENT_TYPE_FLOAT32:
        return "s";
    case ZYDIS_ELEMENT_TYPE_FLOAT64:
        return "l";
    case ZYDIS_ELEMENT_TYPE_FLOAT80:
        return "t";
    case ZYDIS_ELEMENT_TYPE_INT:
        return memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll";
    default:
        return "";
    }
}

static const ZydisDecodedOperand *visible_memory(const Decoded *decoded)
{
    for (size_t i = 0; i < decoded->info.operand_count_visible; i++)
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return &decoded->operands[i];
    return NULL;
}

/* A conversion to narrower elements fills an xmm register from memory of either width. */
static const char *narrowing_suffix(const Decoded *decoded, const ZydisDecodedOperand *memory)
{
    bool is_ambiguous = memory->element_size > decoded->operands[0].element_size && memory->element_count > 1 &&
                        decoded->info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && memory->size <= 256;
    return !is_ambiguous ? "" : memory->size == 128 ? "x" : "y";
}

static const char *size_suffix(const Decoded *decoded, const char *intel)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    const ZydisDecodedOperand *memory = visible_memory(decoded);
    if (!memory)
        return "";
    if (info->mnemonic == ZYDIS_MNEMONIC_CRC32 || strstr(intel, "si2"))
        return integer_suffix(memory->size);
    bool has_register = info->operand_count_visible > 1 &&
                        (memory != decoded->operands || decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER);
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_X87_ALU:
        return x87_suffix(memory);
    case ZYDIS_CATEGORY_CONVERT:
        return narrowing_suffix(decoded, memory);
    case ZYDIS_CATEGORY_WIDENOP:
        return integer_suffix(memory->size);
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
        return info->operand_count_visible < 3 ? integer_suffix(memory->size) : "";
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
        return has_register ? "" : integer_suffix(memory->size);
    default:
        return "";
    }
}

static const char *other_name(const ZydisDecodedInstruction *info)
{
    static const char *const names[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
        [ZYDIS_MNEMONIC_CBW] = "cbtw",     [ZYDIS_MNEMONIC_CWDE] = "cwtl",    [ZYDIS_MNEMONIC_CDQE] = "cltq",
        [ZYDIS_MNEMONIC_CWD] = "cwtd",     [ZYDIS_MNEMONIC_CDQ] = "cltd",     [ZYDIS_MNEMONIC_CQO] = "cqto",
        [ZYDIS_MNEMONIC_PUSHFQ] = "pushf", [ZYDIS_MNEMONIC_POPFQ] = "popf",   [ZYDIS_MNEMONIC_PUSHFD] = "pushf",
        [ZYDIS_MNEMONIC_POPFD] = "popf",   [ZYDIS_MNEMONIC_PUSHAD] = "pusha", [ZYDIS_MNEMONIC_POPAD] = "popa",
    };
    if (info->mnemonic == ZYDIS_MNEMONIC_MOV && (info->raw.imm[0].size == 64 || info->raw.disp.size == 64))
        return "movabs";
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP && info->opcode == 0x90 && info->operand_width == 16)
        return "xchg";
    return names[info->mnemonic];
}

static bool name_condition(const ZydisDecodedInstruction *info, const char *intel, char name[OPCODE_SIZE])
{
    static const char *const conditions[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                             "s", "ns", "p", "np", "l", "ge", "le", "g"};
    ZydisInstructionCategory category = info->meta.category;
    bool is_branch = category == ZYDIS_CATEGORY_COND_BR && (info->opcode >> 4 == 7 || info->opcode >> 4 == 8);
    size_t stem = is_branch ? 1 : category == ZYDIS_CATEGORY_SETCC ? 3 : category == ZYDIS_CATEGORY_CMOV ? 4 : 0;
    if (stem)
        compose(name, intel, stem, conditions[info->opcode & 0xf], "");
    return stem;
}

/* Vector comparisons and carry-less products name their immediate operand. */
static bool name_immediate(const ZydisDecodedInstruction *info, const char *intel, char name[OPCODE_SIZE])
{
    static const char *const predicates[] = {
        "eq",     "lt",     "le",    "unord",  "neq",    "nlt",      "nle",    "ord",   "eq_uq",   "nge",     "ngt",
        "false",  "neq_oq", "ge",    "gt",     "true",   "eq_os",    "lt_oq",  "le_oq", "unord_s", "neq_us",  "nlt_uq",
        "nle_uq", "ord_s",  "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq", "gt_oq",   "true_us",
    };
    if (info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT || !info->raw.imm[0].size)
        return false;
    uint64_t value = info->raw.imm[0].value.u;
    const char *comparison = strstr(intel, "cmp"), *product = strstr(intel, "qdq");
    if (product && !(value & ~UINT64_C(0x11))) {
        static const char *const halves[] = {"lqlq", "hqlq", "lqhq", "hqhq"};
        compose(name, intel, (size_t)(product - intel), halves[(value & 1) | value >> 3], "dq");
        return true;
    }
    if (!comparison || strstr(intel, "str"))
        return false;
    bool is_integer = intel[1] == 'p';
    if (is_integer ? value >= 7 || value == 3 : value >= (*intel == 'v' ? COUNT_OF(predicates) : 8))
        return false;
    compose(name, intel, (size_t)(comparison + 3 - intel), predicates[value], comparison + 3);
    return true;
}

/* With a destination other than st(0), AT&T swaps the names of the reversed and the plain operation. */
static bool name_reversal(const ZydisDecodedInstruction *info, const char *intel, char name[OPCODE_SIZE])
{
    if (info->meta.category != ZYDIS_CATEGORY_X87_ALU || (info->opcode != 0xdc && info->opcode != 0xde) ||
        info->raw.modrm.mod != 3 || info->raw.modrm.reg < 4)
        return false;
    compose(name, intel, 4, intel[4] == 'r' ? "" : "r", info->opcode == 0xde ? "p" : "");
    return true;
}

bool x86_name_opcode(const Decoded *decoded, char name[OPCODE_SIZE])
{
    const ZydisDecodedInstruction *info = &decoded->info;
    const ZydisDecodedOperand *operands = decoded->operands;
    const char *other = other_name(info), *intel = other ? other : ZydisMnemonicGetString(info->mnemonic);
    if (name_immediate(info, intel, name))
        return true;
    if (info->mnemonic == ZYDIS_MNEMONIC_MOVZX || info->mnemonic == ZYDIS_MNEMONIC_MOVSX ||
        info->mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
        compose(name, intel, 4, integer_suffix(operands[1].size), integer_suffix(operands[0].size));
    } else if (x86_is_string(decoded)) {
        bool has_accumulator = operands[0].type != operands[1].type && info->meta.category == ZYDIS_CATEGORY_STRINGOP;
        compose(name, intel, strlen(intel) - 1, has_accumulator ? "" : integer_suffix(info->operand_width), "");
    } else if (!name_condition(info, intel, name) && !name_reversal(info, intel, name)) {
        compose(name, intel, strlen(intel), size_suffix(decoded, intel), "");
    }
    return false;
}
