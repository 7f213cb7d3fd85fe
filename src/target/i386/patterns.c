/* patterns.c: recognise how i386 code reads its own address, refers to things, passes constants and uses jump tables.
 *
 * With `got` the register that points to the GOT, and other instructions perhaps scheduled in between:
 *
 *   jmp *TABLE                  mov TABLE,r; jmp *r                     entries are addresses
 *   add TABLE,r; jmp *r         mov TABLE,r; add got,r; jmp *r          they count from the GOT
 *   add $n,r; add (r,index,4),r; jmp *r                                 after a thunk; they count from the table
 *
 * TABLE is address(,index,4), offset(got,index,4) or (base,index,4). */
#include "target/i386/i386.h"
#include "target/x86/look_back.h"

static bool starts_with(Slice bytes, const char *start, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, start, size) == 0;
}

#define STARTS_WITH(bytes, text) starts_with(bytes, text, sizeof(text) - 1)

/* A PLT's jump through ebx comes before a push, or before a no-op with an operand-size prefix. */
static bool is_plt_jump(Slice bytes, const Insn *insn)
{
    return STARTS_WITH(bytes, "\xff\xa3") && bytes.size > insn->length &&
           (bytes.data[insn->length] == PUSH_CONSTANT || bytes.data[insn->length] == 0x66);
}

bool i386_decode(Slice bytes, uint64_t address, Insn *out)
{
    if (!x86_decode_narrow(bytes, address, out))
        return false;
    if (out->flow == FLOW_CALL && STARTS_WITH(bytes, "\xe8\0\0\0\0")) {
        *out = (Insn){address, .stack_growth = WORD, .length = out->length, .detail = X86_NARROW | I386_READS_PC};
    } else if (out->flow == FLOW_CALL_INDIRECT && STARTS_WITH(bytes, "\x65\xff\x15\x10\0\0\0")) {
        out->flow = FLOW_SYSTEM; /* call *%gs:0x10 */
    } else if (out->flow != FLOW_ON && !is_plt_jump(bytes, out)) {
        out->detail &= (uint8_t)~X86_FROM_REGISTER;
    }
    return true;
}

/* Any register may point to the GOT, so a displacement from one is taken for a reference if it then leads somewhere. */
void i386_refine(Run run, const Surroundings *surroundings, Insn *last)
{
    bool is_from_got = (last->detail & X86_FROM_REGISTER) && run.global_pointer &&
                       (surroundings->is_relocatable || last->flow == FLOW_ON);
    if (!is_from_got && (surroundings->is_relocatable || !(last->detail & X86_ABSOLUTE)))
        return;
    uint32_t address = (uint32_t)(is_from_got ? run.global_pointer : 0) + (uint32_t)last->reference;
    if (!surroundings->bytes_at(surroundings->image, address).size)
        return;
    last->reference_kind = last->detail & X86_IS_ADDRESS ? REFERS_TO_ADDRESS : REFERS_TO_DATA;
    last->reference = (int32_t)(address - last->address);
}

/* mov (%esp),r; ret */
unsigned i386_thunk_register(Run run)
{
    const uint8_t *bytes = run.bytes;
    bool matches = run.count == 2 && run.insns[0].length == 3 && bytes[0] == OP_LOAD &&
                   (bytes[1] & ~operand_byte(0, 7, 0)) == RSP && bytes[2] == operand_byte(0, RSP, RSP) &&
                   bytes[3] == 0xc3;
    return matches && bytes[1] >> 3 != RSP ? bytes[1] >> 3U : NO_REGISTER;
}

/* For a word that is loaded from a known place, that place. */
static uint64_t value_of(LookBack *look, size_t index, const ZydisDecodedOperand *source)
{
    uint64_t value;
    if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (uint32_t)source->imm.value.u;
    if (x86_find_constant(look, index, register_of(source), &value))
        return value;
    size_t load = source->type == ZYDIS_OPERAND_TYPE_MEMORY ? index : x86_find_writer(look, index, register_of(source));
    const Insn *insn = load == NOT_FOUND ? NULL : &look->run.insns[load];
    return insn && insn->reference_kind == REFERS_TO_DATA ? insn_reference(insn) : 0;
}

uint64_t i386_constant_argument(Run run, unsigned argument)
{
    LookBack look;
    x86_start_look_back(&look, run);
    int offset = WORD * (int)argument; /* from the stack pointer, after the instruction */
    for (size_t i = run.count - 1; i-- > look.first && offset >= 0; offset -= run.insns[i].stack_growth) {
        const Insn *insn = &run.insns[i];
        const Decoded *decoded = x86_decoded_at(&look, i);
        if ((insn->flow != FLOW_ON && insn->flow != FLOW_BRANCH) || (insn->traits & INSN_STACK_RESET))
            break;
        if (decoded->info.mnemonic == ZYDIS_MNEMONIC_PUSH && offset == 0)
            return value_of(&look, i, &decoded->operands[0]);
        if ((insn->traits & (INSN_STACK_WRITE | INSN_FRAME_BASED)) == INSN_STACK_WRITE && insn->stack_offset == offset)
            return decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV ? value_of(&look, i, &decoded->operands[1]) : 0;
    }
    return 0;
}

/* An `add` of a constant that starts a block, or follows a call, probably adds it to its own address. */
static uint64_t address_after_thunk(LookBack *look, size_t index, unsigned reg)
{
    size_t add = x86_find_writer(look, index, reg);
    if (add == NOT_FOUND || (add && look->run.insns[add - 1].flow != FLOW_CALL))
        return 0;
    const Decoded *decoded = x86_decoded_at(look, add);
    bool matches =
        decoded->info.mnemonic == ZYDIS_MNEMONIC_ADD && decoded->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    return matches ? (uint32_t)(look->run.insns[add].address + decoded->operands[1].imm.value.u) : 0;
}

/* Without optimisation the index is scaled beforehand. Such a table is found, but gets no twin. */
static bool match_table_operand(LookBack *look, const ZydisDecodedOperand *operand, Dispatch *out)
{
    const ZydisDecodedInstruction *info = &x86_decoded_at(look, out->load)->info;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || !operand->mem.index || info->address_width != 32 ||
        (operand->mem.scale != WORD && (operand->mem.scale != 1 || info->raw.disp.size != 32)) ||
        (info->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)))
        return false;
    out->base = (uint8_t)x86_register(operand->mem.base);
    out->index = (uint8_t)x86_register(operand->mem.index);
    out->displacement = (int32_t)operand->mem.disp.value;
    out->can_use_twin = operand->mem.scale == WORD;
    if (out->base == RSP ||
        (out->base != NO_REGISTER && out->displacement && (info->raw.disp.size != 32 || !look->run.global_pointer)))
        return false;
    if (out->displacement)
        out->table =
            (uint32_t)((out->base == NO_REGISTER ? 0 : look->run.global_pointer) + (uint32_t)out->displacement);
    else if (!x86_find_constant(look, out->load, out->base, &out->table))
        out->table = address_after_thunk(look, out->load, out->base);
    x86_find_bound(look, out);
    return true;
}

static JumpKind match_relative_table(LookBack *look, Dispatch *out)
{
    const ZydisDecodedOperand *added = &x86_decoded_at(look, out->add)->operands[1];
    out->is_relative = true;
    out->addend = out->result;
    if (!match_table_operand(look, added, out)) {
        out->addend = (uint8_t)register_of(added);
        out->load = x86_find_writer(look, out->add, out->result);
        const Decoded *load = out->load == NOT_FOUND ? NULL : x86_decoded_at(look, out->load);
        if (!load || load->info.mnemonic != ZYDIS_MNEMONIC_MOV || out->addend == out->result ||
            !match_table_operand(look, &load->operands[1], out))
            return JUMP_COMPUTED;
    }
    bool is_from_table = !out->displacement && out->addend == out->base;
    out->origin = is_from_table ? out->table : look->run.global_pointer;
    out->can_use_twin &= out->addend != NO_REGISTER;
    return JUMP_BY_TABLE;
}

static JumpKind classify_register_jump(LookBack *look, Dispatch *out)
{
    size_t writer = x86_find_writer(look, out->load, out->result);
    if (writer == NOT_FOUND)
        return JUMP_TO_POINTER;
    const Decoded *decoded = x86_decoded_at(look, writer);
    out->load = out->add = writer;
    if (decoded->operands[0].size != 32)
        return JUMP_COMPUTED;
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_ADD)
        return match_relative_table(look, out);
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV && match_table_operand(look, &decoded->operands[1], out))
        return JUMP_BY_TABLE;
    return x86_gives_pointer(look, writer) ? JUMP_TO_POINTER : JUMP_COMPUTED;
}

JumpKind i386_classify_jump(Run run, Dispatch *out)
{
    LookBack look;
    x86_start_look_back(&look, run);
    size_t jump = run.count - 1;
    const ZydisDecodedOperand *operand = &x86_decoded_at(&look, jump)->operands[0];
    *out = (Dispatch){.entry_size = WORD, .result = (uint8_t)register_of(operand), .load = jump, .add = jump};
    if (out->result == NO_REGISTER)
        return match_table_operand(&look, operand, out) ? JUMP_BY_TABLE : JUMP_TO_POINTER;
    JumpKind kind = classify_register_jump(&look, out);
    if (kind != JUMP_BY_TABLE || !out->can_use_twin)
        return kind;
    /* With so few registers, the base or the index is often put to other use before the jump. Then the twin is read
     * where the table was. */
    uint64_t addend = out->is_relative ? x86_register_bit(out->addend) : 0;
    out->is_whole = !x86_can_reorder(&look, out, addend | x86_register_bit(out->index) | x86_register_bit(out->base));
    out->can_use_twin = x86_can_reorder(&look, out, addend);
    return kind;
}
