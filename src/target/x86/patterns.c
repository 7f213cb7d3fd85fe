/* patterns.c: recognise the short sequences in which compilers use jump tables and pass constants.
 *
 *   jmp *table(,index,8)                             jmp *(base,index,8)
 *   mov table(,index,8),r; jmp *r                    mov (base,index,8),r; jmp *r
 *   movslq (base,index,4),r; add base,r; jmp *r
 *
 * Other instructions can be scheduled in between. Without optimisation, GCC spells the last in seven instructions. */
#include "target/x86/look_back.h"

uint64_t x86_constant_argument(Run run, unsigned argument)
{
    static const uint8_t registers[] = {RDI, RSI, RDX, RCX, R8, R9};
    uint64_t value;
    return argument < COUNT_OF(registers) && x86_constant_in(run, registers[argument], &value) ? value : 0;
}

static bool is_gs_request(uint64_t number)
{
    enum { ARCH_SET_GS = 0x1001, ARCH_GET_GS = 0x1004 };
    return number == ARCH_SET_GS || number == ARCH_GET_GS;
}

/* The system call arch_prctl, made directly or through a function like syscall(). */
bool x86_asks_for_window(Run run)
{
    enum { SYS_ARCH_PRCTL = 158 };
    bool may_ask = false;
    for (const Insn *insn = run.insns; insn < run.insns + run.count; insn++)
        may_ask |= insn->reference_kind == REFERS_TO_NUMBER && is_gs_request(insn_reference(insn));
    if (!may_ask)
        return false;
    uint64_t first = x86_constant_argument(run, 0), number;
    if (run.insns[run.count - 1].flow == FLOW_SYSTEM)
        return is_gs_request(first) && x86_constant_in(run, RAX, &number) && number == SYS_ARCH_PRCTL;
    return first == SYS_ARCH_PRCTL && is_gs_request(x86_constant_argument(run, 1));
}

static bool match_table_operand(LookBack *look, const ZydisDecodedOperand *operand, Dispatch *out)
{
    const ZydisDecodedInstruction *info = &x86_decoded_at(look, out->load)->info;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || !operand->mem.index || operand->mem.scale != out->entry_size ||
        info->address_width != 64 || (info->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)))
        return false;
    out->base = (uint8_t)x86_register(operand->mem.base);
    out->index = (uint8_t)x86_register(operand->mem.index);
    if (out->base == NO_REGISTER)
        out->table = (uint64_t)operand->mem.disp.value;
    else if (operand->mem.disp.value != 0 || out->base == RSP)
        return false;
    else
        x86_find_constant(look, out->load, out->base, &out->table);
    x86_find_bound(look, out);
    return true;
}

static JumpKind match_relative_table(LookBack *look, Dispatch *out)
{
    out->load = x86_find_writer(look, out->add, out->result);
    out->entry_size = 4;
    out->is_relative = true;
    if (out->load == NOT_FOUND)
        return JUMP_COMPUTED;
    const Decoded *load = x86_decoded_at(look, out->load), *add = x86_decoded_at(look, out->add);
    bool matches = load->info.mnemonic == ZYDIS_MNEMONIC_MOVSXD && load->info.operand_width == 64 &&
                   add->info.operand_width == 64 && match_table_operand(look, &load->operands[1], out) &&
                   out->base != NO_REGISTER && out->base != out->result && register_of(&add->operands[1]) == out->base;
    return matches ? JUMP_BY_TABLE : JUMP_COMPUTED;
}

static JumpKind classify_register_jump(LookBack *look, Dispatch *out)
{
    size_t writer = x86_find_writer(look, out->load, out->result);
    if (writer == NOT_FOUND)
        return JUMP_TO_POINTER;
    const Decoded *decoded = x86_decoded_at(look, writer);
    out->load = out->add = writer;
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_ADD)
        return match_relative_table(look, out);
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV && decoded->info.operand_width == 64 &&
        match_table_operand(look, &decoded->operands[1], out))
        return JUMP_BY_TABLE;
    return x86_gives_pointer(look, writer) ? JUMP_TO_POINTER : JUMP_COMPUTED;
}

/* It is always in these registers, and leaves the table's address in rdx. */
static bool match_unoptimised(LookBack *look, Dispatch *out)
{
    enum { FIRST_ADDRESS = 1, SECOND_ADDRESS = 4 };
    static const char *const starts[] = {
        "\x48\x8d\x14\x85", /* lea 0(,%rax,4),%rdx */
        "\x48\x8d\x05",     /* lea table(%rip),%rax */
        "\x8b\x04\x02",     /* mov (%rdx,%rax),%eax */
        "\x48\x98",         /* cltq */
        "\x48\x8d\x15",     /* lea table(%rip),%rdx */
        "\x48\x01\xd0",     /* add %rdx,%rax */
    };
    Run run = look->run;
    if (out->result != RAX || run.count <= COUNT_OF(starts))
        return false;
    size_t first = run.count - 1 - COUNT_OF(starts);
    const Insn *insns = run.insns + first;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (insns[i].length < strlen(starts[i]) || memcmp(run_bytes(run, first + i), starts[i], strlen(starts[i])) != 0)
            return false;
    uint64_t table = insn_reference(&insns[FIRST_ADDRESS]);
    if (x86_decoded_at(look, first)->operands[1].mem.disp.value || insn_reference(&insns[SECOND_ADDRESS]) != table)
        return false;
    *out = (Dispatch){table,       .entry_size = 4, .is_relative = true, .is_whole = true, .can_use_twin = true,
                      .base = RDX, .index = RAX,    .result = RAX,       .load = first,    .add = run.count - 2};
    x86_find_bound(look, out);
    return true;
}

JumpKind x86_classify_jump(Run run, Dispatch *out)
{
    LookBack look;
    x86_start_look_back(&look, run);
    size_t jump = run.count - 1;
    const ZydisDecodedOperand *operand = &x86_decoded_at(&look, jump)->operands[0];
    *out = (Dispatch){.entry_size = 8, .result = (uint8_t)register_of(operand), .load = jump, .add = jump};
    if (out->result == NO_REGISTER) {
        out->can_use_twin = match_table_operand(&look, operand, out);
        return out->can_use_twin ? JUMP_BY_TABLE : JUMP_TO_POINTER;
    }
    if (match_unoptimised(&look, out))
        return JUMP_BY_TABLE;
    JumpKind kind = classify_register_jump(&look, out);
    out->can_use_twin = kind == JUMP_BY_TABLE &&
                        x86_can_reorder(&look, out, x86_register_bit(out->index) | x86_register_bit(out->base));
    return kind;
}
