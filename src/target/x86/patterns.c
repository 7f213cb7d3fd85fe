/* patterns.c: recognise the short sequences in which compilers use jump tables and pass constants.
 *
 *   jmp *table(,index,8)                             jmp *(base,index,8)
 *   mov table(,index,8),r; jmp *r                    mov (base,index,8),r; jmp *r
 *   movslq (base,index,4),r; add base,r; jmp *r
 *
 * Other instructions can be scheduled in between. */
#include "target/x86/x86.h"

enum { WINDOW = 24, LARGEST_BOUND = 1 << 16 };

#define NOT_FOUND SIZE_MAX

/* The last instructions of a run, decoded when they are first asked for. */
typedef struct {
    Run run;
    size_t first;
    uint32_t decoded_bits;
    Decoded decoded[WINDOW];
} Window;

static void open_window(Window *window, Run run)
{
    window->run = run;
    window->first = run.count > WINDOW ? run.count - WINDOW : 0;
    window->decoded_bits = 0;
}

static const Decoded *decoded_at(Window *window, size_t index)
{
    size_t slot = index - window->first;
    if (!(window->decoded_bits >> slot & 1))
        x86_decode_fully(run_bytes(window->run, index), window->run.insns[index].length, &window->decoded[slot]);
    window->decoded_bits |= 1U << slot;
    return &window->decoded[slot];
}

/* The last instruction before `index` that writes the register, with no call after it. */
static size_t find_writer(Window *window, size_t index, unsigned reg)
{
    while (reg != NO_REGISTER && index-- > window->first) {
        FlowKind flow = window->run.insns[index].flow;
        if (flow != FLOW_ON && flow != FLOW_BRANCH)
            break;
        if (x86_registers_of(decoded_at(window, index)).written >> reg & 1)
            return index;
    }
    return NOT_FOUND;
}

static unsigned register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? x86_register(operand->reg.value) : NO_REGISTER;
}

static bool find_constant(Window *window, size_t index, unsigned reg, uint64_t *value)
{
    size_t writer = find_writer(window, index, reg);
    if (writer == NOT_FOUND)
        return false;
    const Insn *insn = &window->run.insns[writer];
    const Decoded *decoded = decoded_at(window, writer);
    const ZydisDecodedOperand *operands = decoded->operands;
    if (insn->reference_kind == REFERS_TO_ADDRESS && operands[0].size == 64)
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
    Window window;
    open_window(&window, run);
    return find_constant(&window, run.count - 1, reg, value);
}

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

/* A bound that follows from how the index was made. */
static uint64_t firm_bound(Window *window, size_t load, unsigned index)
{
    size_t writer = find_writer(window, load, index);
    if (writer == NOT_FOUND)
        return 0;
    const Decoded *decoded = decoded_at(window, writer);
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
static uint64_t tested_bound(Window *window, size_t load)
{
    size_t at = load;
    while (at > window->first && window->run.insns[at].flow != FLOW_BRANCH)
        at--;
    ZydisMnemonic branch = decoded_at(window, at)->info.mnemonic;
    if (branch != ZYDIS_MNEMONIC_JNBE && branch != ZYDIS_MNEMONIC_JNB)
        return 0;
    while (at > window->first && !(window->run.insns[at].writes & SET_FLAGS))
        at--;
    const Decoded *test = decoded_at(window, at);
    if ((test->info.mnemonic != ZYDIS_MNEMONIC_CMP && test->info.mnemonic != ZYDIS_MNEMONIC_SUB) ||
        test->operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return 0;
    uint64_t limit =
        test->operands[0].size == 8 ? (uint8_t)test->operands[1].imm.value.u : test->operands[1].imm.value.u;
    return limit < LARGEST_BOUND ? limit + (branch == ZYDIS_MNEMONIC_JNBE) : 0;
}

/* Whether the load and the addition can wait until just before the jump. What they pass must not be able to fault,
 * since no original state would match. */
static bool can_sink(Window *window, const Dispatch *dispatch)
{
    uint64_t result = x86_register_bit(dispatch->result);
    uint64_t inputs = x86_register_bit(dispatch->index) | x86_register_bit(dispatch->base);
    for (size_t i = dispatch->load + 1; i < window->run.count - 1; i++) {
        const Insn *insn = &window->run.insns[i];
        const Decoded *decoded = decoded_at(window, i);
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
                operand->mem.base != ZYDIS_REGISTER_RSP)
                return false;
    }
    return true;
}

static bool match_table_operand(Window *window, const ZydisDecodedOperand *operand, Dispatch *out)
{
    const ZydisDecodedInstruction *info = &decoded_at(window, out->load)->info;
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
        find_constant(window, out->load, out->base, &out->table);
    uint64_t firm = firm_bound(window, out->load, out->index), tested = tested_bound(window, out->load);
    out->bound_is_firm = firm && (!tested || firm <= tested);
    out->bound = out->bound_is_firm ? firm : tested;
    return true;
}

static JumpKind match_relative_table(Window *window, Dispatch *out)
{
    out->load = find_writer(window, out->add, out->result);
    out->entry_size = 4;
    out->is_relative = true;
    if (out->load == NOT_FOUND)
        return JUMP_COMPUTED;
    const Decoded *load = decoded_at(window, out->load), *add = decoded_at(window, out->add);
    bool matches = load->info.mnemonic == ZYDIS_MNEMONIC_MOVSXD && load->info.operand_width == 64 &&
                   add->info.operand_width == 64 && match_table_operand(window, &load->operands[1], out) &&
                   out->base != NO_REGISTER && out->base != out->result && register_of(&add->operands[1]) == out->base;
    return matches ? JUMP_BY_TABLE : JUMP_COMPUTED;
}

static JumpKind classify_register_jump(Window *window, Dispatch *out)
{
    size_t writer = find_writer(window, out->load, out->result);
    if (writer == NOT_FOUND)
        return JUMP_TO_POINTER;
    const Decoded *decoded = decoded_at(window, writer);
    out->load = out->add = writer;
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return decoded->info.operand_width == 64 && match_table_operand(window, &decoded->operands[1], out)
                   ? JUMP_BY_TABLE
                   : JUMP_TO_POINTER;
    case ZYDIS_MNEMONIC_ADD:
        return match_relative_table(window, out);
    case ZYDIS_MNEMONIC_LEA:
        return window->run.insns[writer].reference_kind == REFERS_TO_ADDRESS ? JUMP_TO_POINTER : JUMP_COMPUTED;
    case ZYDIS_MNEMONIC_POP:
        return JUMP_TO_POINTER;
    default:
        return decoded->info.meta.category == ZYDIS_CATEGORY_CMOV ? JUMP_TO_POINTER : JUMP_COMPUTED;
    }
}

JumpKind x86_classify_jump(Run run, Dispatch *out)
{
    Window window;
    open_window(&window, run);
    size_t jump = run.count - 1;
    const ZydisDecodedOperand *operand = &decoded_at(&window, jump)->operands[0];
    *out = (Dispatch){.entry_size = 8, .result = (uint8_t)register_of(operand), .load = jump, .add = jump};
    if (out->result == NO_REGISTER) {
        out->can_use_twin = match_table_operand(&window, operand, out);
        return out->can_use_twin ? JUMP_BY_TABLE : JUMP_TO_POINTER;
    }
    JumpKind kind = classify_register_jump(&window, out);
    out->can_use_twin = kind == JUMP_BY_TABLE && can_sink(&window, out);
    return kind;
}
