/* snippet.c: fit a compiled probe to stand in the copy.
 *
 * Its returns become jumps to its end. Its variables are at low addresses, which it names outright. */
#include "target/x86/x86.h"

enum { LONGEST_INLINED = 256, LONGEST_SNIPPET = 4096, PREFIX_FS = 0x64, PREFIX_GS = 0x65 };

void x86_change_segment(bool is_narrow, uint8_t *code, size_t size)
{
    uint8_t own = is_narrow ? PREFIX_GS : PREFIX_FS, window = is_narrow ? PREFIX_FS : PREFIX_GS;
    Decoded decoded;
    for (size_t at = 0, length; at < size; at += length) {
        length = x86_decode_either(is_narrow, code + at, size - at, &decoded) ? decoded.info.length : 1;
        for (size_t i = 0; length > 1 && i < decoded.info.raw.prefix_count; i++)
            code[at + i] = code[at + i] == own ? window : code[at + i];
    }
}

void x86_use_window(uint8_t *code, size_t size)
{
    x86_change_segment(false, code, size);
}

typedef struct {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size, length; /* as it was, and as it is now */
    size_t from, to;     /* its offset as it was, and for a branch that of its target */
    size_t offset;
    int condition; /* or one of these */
} Step;

enum { NO_BRANCH = -1, ALWAYS = -2 };

typedef VEC(Step) Steps;

static bool rebase(const Decoded *decoded, uint64_t address, Step *step)
{
    for (const ZydisDecodedOperand *operand = decoded->operands;
         operand < decoded->operands + decoded->info.operand_count_visible; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
            step->length = x86_encode_with_base(decoded, NO_REGISTER,
                                                operand->mem.disp.value + (int64_t)(address + step->from + step->size),
                                                step->bytes);
    return step->length;
}

/* The state that these use or change is the program's, and is not saved around a snippet. */
static bool needs_more_state(const Decoded *decoded)
{
    for (size_t i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && x86_register(operand->reg.value) == NO_REGISTER &&
            ZydisRegisterGetClass(operand->reg.value) != ZYDIS_REGCLASS_FLAGS)
            return true;
    }
    const ZydisAccessedFlags *flags = decoded->info.cpu_flags;
    return flags && ((flags->tested | flags->modified | flags->set_0 | flags->set_1) & ZYDIS_CPUFLAG_DF);
}

static bool fit_instruction(Slice code, uint64_t address, Step *step, Snippet *snippet)
{
    Insn insn;
    Decoded decoded;
    Slice rest = {code.data + step->from, code.size - step->from};
    if (!x86_decode(rest, step->from, &insn) || !x86_decode_fully(rest.data, rest.size, &decoded))
        return false;
    step->length = step->size = insn.length;
    memcpy(step->bytes, rest.data, insn.length);
    RegisterUse use = x86_registers_of(&decoded);
    snippet->written |= insn.flow == FLOW_ON ? use.written : 0;
    step->to = insn.flow == FLOW_RETURN ? code.size : insn_reference(&insn);
    if (insn.flow == FLOW_JUMP || (insn.flow == FLOW_RETURN && address))
        step->condition = ALWAYS;
    else if (insn.flow == FLOW_BRANCH && (decoded.info.opcode & 0xf0) != 0xe0 && decoded.info.opcode != 0xc7)
        step->condition = decoded.info.opcode & 0xf;
    if (step->condition != NO_BRANCH)
        return step->to <= code.size && (step->to < code.size || insn.flow == FLOW_RETURN || !address);
    return insn.flow == FLOW_ON && !((use.read | use.written) & x86_register_bit(RSP)) && !needs_more_state(&decoded) &&
           (address ? rebase(&decoded, address, step) : !insn.detail);
}

static size_t new_offset(const Steps *steps, size_t from, size_t end)
{
    VEC_EACH (step, *steps)
        if (step->from >= from)
            return step->from == from ? step->offset : SIZE_MAX;
    return end;
}

static size_t lay_out(const Steps *steps)
{
    size_t offset = 0;
    VEC_EACH (step, *steps) {
        step->offset = offset;
        offset += step->length;
    }
    return offset;
}

/* Branches start long, and those that are in reach even so are then made short. */
static bool link_steps(const Steps *steps, Buffer *out)
{
    VEC_EACH (step, *steps)
        if (step->condition != NO_BRANCH)
            step->length = step->condition == ALWAYS ? 5 : 6;
    size_t end = lay_out(steps);
    VEC_EACH (step, *steps) {
        size_t to = step->condition == NO_BRANCH ? 0 : new_offset(steps, step->to, end);
        if (to == SIZE_MAX)
            return false;
        if (step->condition != NO_BRANCH && (to > step->offset ? to - step->offset : step->offset - to) < INT8_MAX)
            step->length = to == step->offset + step->length ? 0 : 2;
    }
    end = lay_out(steps);
    VEC_EACH (step, *steps) {
        if (step->condition == NO_BRANCH || !step->length) {
            put_bytes(out, step->bytes, step->length);
            continue;
        }
        bool is_short = step->length == 2;
        if (!is_short && step->condition != ALWAYS)
            put_u8(out, 0x0f);
        put_u8(out, step->condition == ALWAYS ? (is_short ? SHORT_JUMP : 0xe9)
                                              : (is_short ? SHORT_JUMP_IF : 0x80U) | (unsigned)step->condition);
        put_uint(out, new_offset(steps, step->to, end) - (step->offset + step->length), is_short ? 1 : 4);
    }
    return true;
}

static bool read_add(const Decoded *decoded, SnippetAdd *add)
{
    const ZydisDecodedOperand *word = &decoded->operands[0], *amount = &decoded->operands[1];
    if (decoded->info.mnemonic != ZYDIS_MNEMONIC_ADD || word->type != ZYDIS_OPERAND_TYPE_MEMORY || word->size != 64 ||
        word->mem.segment != ZYDIS_REGISTER_GS || word->mem.base || word->mem.index)
        return false;
    *add = (SnippetAdd){.word = (int32_t)word->mem.disp.value};
    if (amount->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (add->amount = (int32_t)amount->imm.value.s) != 0;
    while (add->value < MOST_ARGUMENTS && x86_argument_registers[add->value] != x86_register(amount->reg.value))
        add->value++;
    return add->value < MOST_ARGUMENTS;
}

static size_t read_adds(Slice code, SnippetAdd *adds)
{
    Decoded decoded;
    size_t count = 0;
    for (size_t at = 0; at < code.size; at += decoded.info.length)
        if (count == MOST_SUMS || !x86_decode_fully(code.data + at, code.size - at, &decoded) ||
            !read_add(&decoded, &adds[count++]))
            return 0;
    return count;
}

Snippet x86_make_snippet(Arena *arena, Slice code, uint64_t address)
{
    Snippet snippet = {0};
    Steps steps = {0};
    if (code.size > (address ? LONGEST_INLINED : LONGEST_SNIPPET))
        return snippet;
    for (size_t from = 0; from < code.size; from += VEC_LAST(steps).size) {
        VEC_PUSH(arena, steps, (Step){.from = from, .condition = NO_BRANCH});
        if (!fit_instruction(code, address, &VEC_LAST(steps), &snippet))
            return snippet;
    }
    Buffer out = {.arena = arena};
    snippet.can_inline = link_steps(&steps, &out);
    snippet.code = buffer_slice(&out);
    snippet.add_count = address ? read_adds(snippet.code, snippet.adds) : 0;
    return snippet;
}
