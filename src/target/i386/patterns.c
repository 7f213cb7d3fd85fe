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

/* mov (%esp),r; ret */
static unsigned register_of_thunk(Slice code)
{
    const uint8_t *bytes = code.data;
    bool matches = code.size >= 4 && bytes[0] == OP_LOAD && (bytes[1] & ~operand_byte(0, 7, 0)) == RSP &&
                   bytes[2] == operand_byte(0, RSP, RSP) && bytes[3] == 0xc3;
    return matches && bytes[1] >> 3 != RSP ? bytes[1] >> 3U : NO_REGISTER;
}

unsigned i386_thunk_register(Run run)
{
    return register_of_thunk((Slice){run.bytes, insn_end(&run.insns[run.count - 1]) - run.insns->address});
}

/* The address that a call has lately put into a register, as the run's last instruction starts; or 0. */
static uint64_t own_address_in(Run run, const Surroundings *surroundings, unsigned reg)
{
    enum { FARTHEST = 8 };
    size_t call = run.count - 1;
    do {
        if (!call || run.count - call > FARTHEST)
            return 0;
        call--;
    } while (run.insns[call].flow != FLOW_CALL && !(run.insns[call].detail & I386_READS_PC));
    const Insn *insn = &run.insns[call];
    bool is_popped = insn->flow == FLOW_ON;
    if (is_popped ? *run_bytes(run, call + 1) != (POP | reg)
                  : register_of_thunk(surroundings->bytes_at(surroundings->image, insn_reference(insn))) != reg)
        return 0;
    LookBack look;
    x86_start_look_back(&look, run);
    return x86_find_writer(&look, run.count - 1, reg) == (is_popped ? call + 1 : NOT_FOUND) ? insn_end(insn) : 0;
}

/* What `lea n(r)` or `add $n,r` makes of such an address; or 0. */
static uint32_t offset_own_address(Run run, const Surroundings *surroundings)
{
    enum { ADD_TO_EAX = 0x05, ADD_LONG = 0x81, ADD_SHORT = 0x83 };
    const uint8_t *bytes = run_bytes(run, run.count - 1);
    size_t length = run.insns[run.count - 1].length, head = bytes[0] == ADD_TO_EAX ? 1 : 2;
    if (length != head + 1 && length != head + WORD)
        return 0;
    bool is_add = (bytes[0] == ADD_LONG || bytes[0] == ADD_SHORT) && (bytes[1] & ~7) == operand_byte(3, EXTEND_ADD, 0);
    bool is_lea = bytes[0] == OP_LEA && bytes[1] >> 6 != 0 && (bytes[1] & 7) != RSP;
    uint64_t own =
        head == 1 || is_add || is_lea ? own_address_in(run, surroundings, head == 1 ? RAX : bytes[1] & 7U) : 0;
    return own ? (uint32_t)(own + (uint64_t)load_int(bytes + head, length - head)) : 0;
}

/* Unwinders know these by their bytes, so they must not be taken for functions that want a door. */
static bool ends_signal(Slice code)
{
    return STARTS_WITH(code, "\xb8\xad\0\0\0\xcd\x80") || STARTS_WITH(code, "\x58\xb8\x77\0\0\0\xcd\x80");
}

/* Any other register may point to the GOT, so a displacement from one is taken for a reference if it leads somewhere.
 */
void i386_refine(Run run, const Surroundings *surroundings, Insn *last)
{
    uint32_t address = offset_own_address(run, surroundings);
    bool is_address = address || (last->detail & X86_IS_ADDRESS);
    if (!address && (last->detail & X86_FROM_REGISTER) && run.global_pointer &&
        (surroundings->is_relocatable || last->flow == FLOW_ON))
        address = (uint32_t)run.global_pointer + (uint32_t)last->reference;
    else if (!address && (last->detail & X86_ABSOLUTE) && !surroundings->is_relocatable)
        address = (uint32_t)last->reference;
    Slice bytes = address ? surroundings->bytes_at(surroundings->image, address) : (Slice){0};
    if (!bytes.size || ends_signal(bytes))
        return;
    last->reference_kind = is_address ? REFERS_TO_ADDRESS : REFERS_TO_DATA;
    last->reference = (int32_t)(address - last->address);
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
    else
        x86_find_constant(look, out->load, out->base, &out->table);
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
