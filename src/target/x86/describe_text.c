/* describe_text.c: an instruction in AT&T syntax, as objdump and gdb show it.
 *
 * Zydis's own AT&T style keeps Intel's names and leaves out the star of an indirect branch, so people could not match
 * it with their debugger's. Prefixes that have no effect are not shown. */
#include "target/x86/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    char text[192];
    size_t size;
} Line;

__attribute__((format(printf, 2, 3))) static void add(Line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line->text + line->size, sizeof line->text - line->size, format, arguments);
    va_end(arguments);
    line->size += strlen(line->text + line->size);
}

static void add_prefixes(Line *line, const ZydisDecodedInstruction *info)
{
    static const struct {
        ZydisInstructionAttributes attribute;
        const char *name;
    } prefixes[] = {
        {ZYDIS_ATTRIB_HAS_LOCK, "lock"},   {ZYDIS_ATTRIB_HAS_REP, "rep"}, {ZYDIS_ATTRIB_HAS_REPE, "repz"},
        {ZYDIS_ATTRIB_HAS_REPNE, "repnz"}, {ZYDIS_ATTRIB_HAS_BND, "bnd"}, {ZYDIS_ATTRIB_HAS_NOTRACK, "notrack"},
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (info->attributes & prefixes[i].attribute)
            add(line, "%s ", prefixes[i].name);
}

static void add_register(Line *line, const ZydisDecodedOperand *operand)
{
    ZydisRegister reg = operand->reg.value;
    if (ZydisRegisterGetClass(reg) != ZYDIS_REGCLASS_X87)
        add(line, "%%%s", ZydisRegisterGetString(reg));
    else if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
        add(line, "%%st(%d)", reg - ZYDIS_REGISTER_ST0);
    else
        add(line, "%%st");
}

static void add_memory(Line *line, const Decoded *decoded, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS || x86_is_string(decoded))
        add(line, "%%%s:", ZydisRegisterGetString(memory->segment));
    uint64_t displacement = (uint64_t)memory->disp.value;
    if (!memory->base && !memory->index) {
        add(line, "0x%" PRIx64, x86_is_narrow(&decoded->info) ? (uint32_t)displacement : displacement);
        return;
    }
    if (memory->disp.has_displacement)
        add(line, "%s0x%" PRIx64, memory->disp.value < 0 ? "-" : "",
            memory->disp.value < 0 ? -displacement : displacement);
    add(line, "(%s%s", memory->base ? "%" : "", memory->base ? ZydisRegisterGetString(memory->base) : "");
    if (memory->index)
        add(line, ",%%%s,%u", ZydisRegisterGetString(memory->index), memory->scale);
    add(line, ")");
    const ZydisDecodedInstruction *info = &decoded->info;
    if (info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && info->raw.evex.b)
        add(line, "{1to%u}", info->avx.vector_length / operand->element_size);
}

static void add_immediate(Line *line, const Decoded *decoded, const ZydisDecodedOperand *operand, uint64_t address)
{
    unsigned bits = operand->imm.is_signed ? decoded->info.operand_width : operand->size;
    if (operand->imm.is_relative)
        add(line, "0x%" PRIx64, address + decoded->info.length + operand->imm.value.u);
    else
        add(line, "$0x%" PRIx64, operand->imm.value.u & UINT64_MAX >> (64 - bits));
}

static void add_operand(Line *line, const Decoded *decoded, const ZydisDecodedOperand *operand, uint64_t address)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        add_immediate(line, decoded, operand, address);
        return;
    }
    if (decoded->info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
        add(line, "*");
    bool loads_segment = operand != decoded->operands && decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV &&
                         decoded->info.opcode == 0x8e && decoded->info.operand_width == 32;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        add_memory(line, decoded, operand);
    else if (loads_segment)
        add(line, "%%%s", ZydisRegisterGetString(ZYDIS_REGISTER_EAX + x86_register(operand->reg.value)));
    else
        add_register(line, operand);
}

static bool is_shown(const Decoded *decoded, size_t index)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    const ZydisDecodedOperand *operand = &decoded->operands[index];
    if (x86_is_string(decoded))
        return index < 2;
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
        return false;
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP)
        return index == 0;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) /* not the 1 of a shift */
        return operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
    bool selects_by_xmm0 = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_XMM0 &&
                           operand->actions == ZYDIS_OPERAND_ACTION_READ;
    return index < info->operand_count_visible || selects_by_xmm0;
}

static void add_rounding(Line *line, const ZydisDecodedInstruction *info)
{
    static const char *const modes[] = {[ZYDIS_ROUNDING_MODE_RN] = "rn-",
                                        [ZYDIS_ROUNDING_MODE_RD] = "rd-",
                                        [ZYDIS_ROUNDING_MODE_RU] = "ru-",
                                        [ZYDIS_ROUNDING_MODE_RZ] = "rz-"};
    if (info->avx.has_sae || info->avx.rounding.mode)
        add(line, "{%ssae},", info->avx.rounding.mode ? modes[info->avx.rounding.mode] : "");
}

static void add_operands(Line *line, const Decoded *decoded, bool omits_last, uint64_t address)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    size_t start = line->size;
    bool has_vector = false;
    for (size_t i = omits_last ? info->operand_count_visible - 1U : info->operand_count; i--;) {
        if (!is_shown(decoded, i))
            continue;
        const ZydisDecodedOperand *operand = &decoded->operands[info->mnemonic == ZYDIS_MNEMONIC_ENTER ? 1 - i : i];
        if (!has_vector && operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            x86_register(operand->reg.value) == NO_REGISTER) {
            add_rounding(line, info);
            has_vector = true;
        }
        add_operand(line, decoded, operand, address);
        add(line, ",");
    }
    if (line->size > start)
        line->size--;
    if (info->avx.mask.reg > ZYDIS_REGISTER_K0)
        add(line, "{%%%s}%s", ZydisRegisterGetString(info->avx.mask.reg), info->raw.evex.z ? "{z}" : "");
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP && info->opcode == 0x90 && info->operand_width == 16)
        add(line, "%%ax,%%ax");
}

static const char *disassemble(bool is_narrow, Arena *arena, Slice bytes, uint64_t address)
{
    Decoded decoded;
    if (!x86_decode_either(is_narrow, bytes.data, bytes.size, &decoded))
        return "(bad)";
    char opcode[OPCODE_SIZE];
    bool names_last = x86_name_opcode(&decoded, opcode);
    Line line = {0};
    add_prefixes(&line, &decoded.info);
    add(&line, "%-*s ", line.size ? 0 : 6, opcode);
    add_operands(&line, &decoded, names_last, address);
    while (line.text[line.size - 1] == ' ')
        line.size--;
    return arena_printf(arena, "%.*s", (int)line.size, line.text);
}

const char *x86_disassemble(Arena *arena, Slice bytes, uint64_t address)
{
    return disassemble(false, arena, bytes, address);
}

const char *x86_disassemble_narrow(Arena *arena, Slice bytes, uint64_t address)
{
    return disassemble(true, arena, bytes, address);
}
