/* decode.c: describe an x86 instruction, of 64-bit or 32-bit code, in the terms that shared code uses. */
#include "target/x86/x86.h"

static ZydisDecoder decoders[2]; /* the second is for 32-bit code */

__attribute__((constructor)) static void prepare_decoders(void)
{
    ZydisDecoderInit(&decoders[0], ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderInit(&decoders[1], ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
}

bool x86_decode_either(bool is_narrow, const uint8_t *bytes, size_t size, Decoded *out)
{
    const ZydisDecoder *decoder = &decoders[is_narrow];
    ZydisDecoderContext context;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, &context, bytes, size, &out->info)) &&
           (!out->info.operand_count || ZYAN_SUCCESS(ZydisDecoderDecodeOperands(
                                            decoder, &context, &out->info, out->operands, out->info.operand_count)));
}

bool x86_decode_fully(const uint8_t *bytes, size_t size, Decoded *out)
{
    return x86_decode_either(false, bytes, size, out);
}

bool x86_decode_again(const Insn *insn, const uint8_t *bytes, Decoded *out)
{
    return x86_decode_either(insn->detail & X86_NARROW, bytes, insn->length, out);
}

unsigned x86_register(ZydisRegister reg)
{
    if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    return (unsigned)(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX);
}

static uint64_t register_bit(ZydisRegister reg)
{
    return x86_register_bit(x86_register(reg));
}

/* A scan of 0 leaves its result as it was. */
static bool is_bit_scan(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_BSF || mnemonic == ZYDIS_MNEMONIC_BSR;
}

/* The short ways to set a register to 0 or -1. */
static bool ignores_old_value(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands)
{
    if (mnemonic == ZYDIS_MNEMONIC_OR || mnemonic == ZYDIS_MNEMONIC_AND)
        return operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
               operands[1].imm.value.s == (mnemonic == ZYDIS_MNEMONIC_OR ? -1 : 0);
    return (mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_SBB) &&
           operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[0].reg.value == operands[1].reg.value;
}

RegisterUse x86_registers_of(const Decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    bool clears = ignores_old_value(mnemonic, operands);
    bool may_keep = is_bit_scan(mnemonic) || decoded->info.meta.category == ZYDIS_CATEGORY_CET;
    RegisterUse use = {.may_fault = mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV};
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->info.operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            use.read |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
            use.may_fault |= operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN && x86_register(operand->mem.base) != RSP &&
                             mnemonic != ZYDIS_MNEMONIC_NOP;
        }
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        uint64_t bit = register_bit(operand->reg.value);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            use.written |= bit;
        if (operand->size < 32 || may_keep || (operand->actions != ZYDIS_OPERAND_ACTION_WRITE && !clears))
            use.read |= bit;
    }
    return use;
}

RegisterUse x86_register_use(const Insn *insn, const uint8_t *bytes)
{
    Decoded decoded;
    return x86_decode_again(insn, bytes, &decoded) ? x86_registers_of(&decoded)
                                                   : (RegisterUse){UINT64_MAX, UINT64_MAX, .may_fault = true};
}

bool x86_may_store(const Insn *insn, const uint8_t *bytes)
{
    Decoded decoded;
    if (!x86_decode_again(insn, bytes, &decoded))
        return true;
    for (const ZydisDecodedOperand *operand = decoded.operands; operand < decoded.operands + decoded.info.operand_count;
         operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            x86_register(operand->mem.base) != RSP)
            return true;
    return false;
}

/* A group of flags is read if any of them is, and written only if all are. */
static uint8_t flag_set(ZydisAccessedFlagsMask mask, bool needs_all)
{
    const ZydisAccessedFlagsMask others = ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF;
    return (mask & ZYDIS_CPUFLAG_CF ? SET_CARRY : 0) | (mask & ZYDIS_CPUFLAG_OF ? SET_OVERFLOW : 0) |
           (mask & ZYDIS_CPUFLAG_ZF ? SET_ZERO : 0) |
           ((needs_all ? (mask & others) == others : mask & others) ? SET_OTHER_FLAGS : 0);
}

static uint8_t spare_set(ZydisRegister reg)
{
    if (reg == ZYDIS_REGISTER_R11B || reg == ZYDIS_REGISTER_R10B)
        return reg == ZYDIS_REGISTER_R11B ? SET_R11_LOW : SET_R10_LOW;
    unsigned number = x86_register(reg);
    return number == R11 ? SET_R11 : number == R10 ? SET_R10 : 0;
}

static void describe_spares(const Decoded *decoded, Insn *out)
{
    RegisterUse use = x86_registers_of(decoded);
    for (const ZydisDecodedOperand *operand = decoded->operands;
         operand < decoded->operands + decoded->info.operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            out->reads |= spare_set(operand->mem.base) | spare_set(operand->mem.index);
        uint8_t set = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? spare_set(operand->reg.value) : 0;
        if (set && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            out->writes |= set;
        bool sets_byte = operand->size == 8 && operand->actions == ZYDIS_OPERAND_ACTION_WRITE;
        bool scans = operand == decoded->operands && is_bit_scan(decoded->info.mnemonic);
        if (set && !sets_byte && !scans && (use.read & register_bit(operand->reg.value)))
            out->reads |= set;
    }
}

/* A shift by zero, and a repeated comparison of no items, leave the flags as they were. */
static bool may_keep_flags(const ZydisDecodedInstruction *info)
{
    if (info->meta.category == ZYDIS_CATEGORY_SHIFT || info->meta.category == ZYDIS_CATEGORY_ROTATE) {
        bool is_by_one = info->opcode == 0xd0 || info->opcode == 0xd1;
        return !is_by_one && (info->raw.imm[0].value.u & (info->operand_width == 64 ? 63 : 31)) == 0;
    }
    return info->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

static void describe_flags(const ZydisDecodedInstruction *info, Insn *out)
{
    const ZydisAccessedFlags *flags = info->cpu_flags;
    if (!flags || out->flow == FLOW_SYSTEM) /* the kernel puts the flags back */
        return;
    out->reads = flag_set(flags->tested, false);
    if (!may_keep_flags(info))
        out->writes = flag_set(flags->modified | flags->set_0 | flags->set_1 | flags->undefined, true);
}

static FlowKind flow_of(const ZydisDecodedInstruction *info)
{
    bool is_direct = info->raw.imm[0].is_relative;
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_INT:
        return FLOW_SYSTEM;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_STOP;
    default:
        return is_direct ? FLOW_BRANCH : FLOW_ON;
    }
}

/* Far and 16-bit branches, and addresses cut to 32 bits, stay where they are. */
static bool can_move(const ZydisDecodedInstruction *info, const Insn *insn)
{
    bool is_short = (info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !info->raw.rex.W;
    if (info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || info->mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
        (info->meta.category == ZYDIS_CATEGORY_RET && insn->flow != FLOW_RETURN))
        return false;
    if (insn->flow != FLOW_ON && insn->flow != FLOW_STOP && is_short)
        return false;
    if (x86_is_narrow(info))
        return info->mnemonic != ZYDIS_MNEMONIC_SYSCALL &&
               (insn->flow == FLOW_ON || info->address_width == 32 || insn->flow == FLOW_BRANCH);
    return !insn->detail || info->address_width == 64;
}

static bool is_unlikely(const ZydisDecodedInstruction *info)
{
    bool is_zeros = info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && info->opcode == 0 && info->length == 2 &&
                    info->raw.modrm.mod == 0 && info->raw.modrm.reg == 0 && info->raw.modrm.rm == 0;
    return is_zeros || info->meta.category == ZYDIS_CATEGORY_IO || info->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
           info->mnemonic == ZYDIS_MNEMONIC_CLI || info->mnemonic == ZYDIS_MNEMONIC_STI ||
           info->mnemonic == ZYDIS_MNEMONIC_INT1 || info->mnemonic == ZYDIS_MNEMONIC_ARPL ||
           info->mnemonic == ZYDIS_MNEMONIC_BOUND || info->meta.category == ZYDIS_CATEGORY_DECIMAL ||
           ((info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) && info->mnemonic != ZYDIS_MNEMONIC_HLT);
}

/* Assemblers pad 32-bit code with a `lea` or `mov` of a register to itself. */
static bool is_narrow_padding(const ZydisDecodedInstruction *info)
{
    unsigned reg = info->raw.modrm.reg, rm = info->raw.modrm.rm;
    if (!x86_is_narrow(info) || info->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT || info->address_width != 32 || reg < RSI)
        return false;
    if (info->raw.modrm.mod == 3)
        return info->opcode == OP_STORE && rm == reg;
    return info->opcode == OP_LEA && !info->raw.disp.value &&
           (rm == RSP ? info->raw.sib.index == RSP && info->raw.sib.base == reg : rm == reg);
}

static unsigned traits_of(const ZydisDecodedInstruction *info)
{
    ZydisInstructionAttributes window = x86_is_narrow(info) ? ZYDIS_ATTRIB_HAS_SEGMENT_FS : ZYDIS_ATTRIB_HAS_SEGMENT_GS;
    if (is_narrow_padding(info))
        return INSN_NO_OP | INSN_PADDING;
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        /* The other reserved no-ops may mean something to a newer processor. */
        return info->opcode == 0x90 || info->opcode == 0x1f ? INSN_NO_OP | INSN_PADDING : 0;
    case ZYDIS_MNEMONIC_INT3:
        return INSN_PADDING;
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64:
        return INSN_LANDING;
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
        return INSN_USES_WINDOW;
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        return INSN_CHECKS_ALIGNMENT;
    case ZYDIS_MNEMONIC_LEAVE:
        return INSN_STACK_RESET;
    case ZYDIS_MNEMONIC_ENTER:
        return INSN_STACK_RESET | INSN_STACK_ESCAPE;
    default:
        return (info->attributes & window ? INSN_USES_WINDOW : 0) | (is_unlikely(info) ? INSN_UNLIKELY : 0);
    }
}

static bool fits_16_bits(int64_t value)
{
    return value >= -INT16_MAX && value <= INT16_MAX;
}

/* All of a general register. */
static ZydisRegister whole(const Decoded *decoded, unsigned number)
{
    return (x86_is_narrow(&decoded->info) ? ZYDIS_REGISTER_EAX : ZYDIS_REGISTER_RAX) + number;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

static void describe_stack_pointer_write(const Decoded *decoded, Insn *out)
{
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    const ZydisDecodedOperand *source = &decoded->operands[1];
    int64_t growth = INT64_MAX;
    if ((mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD) &&
        source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        growth = mnemonic == ZYDIS_MNEMONIC_SUB ? source->imm.value.s : -source->imm.value.s;
    else if (mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.base == whole(decoded, RSP) && !source->mem.index)
        growth = -source->mem.disp.value;
    if (fits_16_bits(growth))
        out->stack_growth = (int16_t)growth;
    else if (mnemonic == ZYDIS_MNEMONIC_MOV ? !is_register(source, whole(decoded, RBP))
                                            : mnemonic == ZYDIS_MNEMONIC_XCHG)
        out->traits |= INSN_STACK_RESET | INSN_STACK_SWITCH;
    else
        out->traits |= INSN_STACK_RESET;
}

static void describe_stack_access(const ZydisDecodedOperand *operand, Insn *out)
{
    bool is_frame = x86_register(operand->mem.base) == RBP;
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || operand->mem.index || !fits_16_bits(operand->mem.disp.value)) {
        out->traits |= is_frame ? 0 : INSN_STACK_ESCAPE;
        return;
    }
    out->stack_offset = (int16_t)operand->mem.disp.value;
    out->traits |= (uint32_t)((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? INSN_STACK_READ : 0) |
                              (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? INSN_STACK_WRITE : 0) |
                              (is_frame ? INSN_FRAME_BASED : 0));
}

static void describe_stack(const Decoded *decoded, Insn *out)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    if (is_register(&operands[0], whole(decoded, RSP)) && (operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
        describe_stack_pointer_write(decoded, out);
        return;
    }
    for (size_t i = 0; i < decoded->info.operand_count_visible; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (operands[i].mem.base == whole(decoded, RSP) || operands[i].mem.base == whole(decoded, RBP)))
            describe_stack_access(&operands[i], out);
        else if (is_register(&operands[i], whole(decoded, RSP)) && decoded->info.mnemonic != ZYDIS_MNEMONIC_CMP)
            out->traits |= INSN_STACK_ESCAPE | (is_register(&operands[0], whole(decoded, RBP)) ? INSN_FRAME_SET : 0);
    }
}

/* Operands take as long to decode as all the rest, and only those that name a few registers are needed. */
static bool may_name_spare(const ZydisDecodedInstruction *info)
{
    return info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || info->raw.rex.R || info->raw.rex.X || info->raw.rex.B;
}
static bool may_name_stack(const ZydisDecodedInstruction *info)
{
    if (!(info->attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return false;
    return info->raw.modrm.rm == RSP || info->raw.modrm.reg == RSP ||
           (info->raw.modrm.rm == RBP && (info->raw.modrm.mod == 1 || info->raw.modrm.mod == 2));
}

/* Flow analysis knows what the displacement may count from. A frame pointer is seldom the GOT's. */
static int32_t describe_displacement(const ZydisDecodedInstruction *info, Insn *out)
{
    bool has_sib = info->attributes & ZYDIS_ATTRIB_HAS_SIB, is_lea = info->mnemonic == ZYDIS_MNEMONIC_LEA;
    unsigned base = has_sib ? info->raw.sib.base : info->raw.modrm.rm;
    bool has_base = (info->attributes & ZYDIS_ATTRIB_HAS_MODRM) && info->raw.modrm.mod == 2;
    if (info->raw.disp.size != 32 || (info->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)) ||
        (out->traits & INSN_NO_OP) || (has_base && base == RSP) || (out->flow != FLOW_ON && has_sib))
        return 0;
    if (has_base && base == RBP && !is_lea)
        return 0;
    out->detail |= (has_base ? X86_FROM_REGISTER : X86_ABSOLUTE) | (is_lea ? X86_IS_ADDRESS : 0);
    return (int32_t)info->raw.disp.value;
}

static bool describe_reference(const ZydisDecodedInstruction *info, Insn *out)
{
    int64_t reference = 0;
    if (info->raw.imm[0].is_relative) {
        out->reference_kind = REFERS_TO_TARGET;
        reference = info->length + info->raw.imm[0].value.s;
    } else if ((info->attributes & ZYDIS_ATTRIB_IS_RELATIVE) && info->raw.disp.size == 32) {
        out->reference_kind = info->mnemonic == ZYDIS_MNEMONIC_LEA ? REFERS_TO_ADDRESS : REFERS_TO_DATA;
        out->detail = info->raw.disp.offset;
        reference = info->length + info->raw.disp.value;
    } else if (info->raw.imm[0].size >= 32 && info->raw.imm[0].value.u <= INT32_MAX &&
               (info->mnemonic == ZYDIS_MNEMONIC_MOV || info->mnemonic == ZYDIS_MNEMONIC_PUSH)) {
        out->reference_kind = REFERS_TO_NUMBER;
        reference = info->raw.imm[0].value.s;
    } else if (x86_is_narrow(info)) {
        reference = describe_displacement(info, out);
    }
    out->reference = (int32_t)reference;
    return out->reference == reference;
}

static bool describe(bool is_narrow, Slice bytes, uint64_t address, Insn *out)
{
    enum { PUSH_OR_POP_ALL = 0x60 };
    const ZydisDecoder *decoder = &decoders[is_narrow];
    Decoded decoded;
    ZydisDecoderContext context;
    const ZydisDecodedInstruction *info = &decoded.info;
    if (!bytes.size ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, &context, bytes.data, bytes.size, &decoded.info)))
        return false;
    *out = (Insn){address, .length = info->length, .flow = (uint8_t)flow_of(info), .traits = traits_of(info),
                  .detail = is_narrow ? X86_NARROW : 0};
    describe_flags(info, out);
    if (info->meta.category == ZYDIS_CATEGORY_PUSH || info->meta.category == ZYDIS_CATEGORY_POP)
        out->stack_growth = (int16_t)(info->operand_width / (info->meta.category == ZYDIS_CATEGORY_PUSH ? 8 : -8));
    if (info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (info->opcode & ~1U) == PUSH_OR_POP_ALL)
        out->stack_growth = (int16_t)(out->stack_growth * R8);
    if (info->mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
        out->reads = SET_R10;
        out->writes = SET_R11;
    } else if ((may_name_stack(info) || may_name_spare(info)) && info->operand_count_visible &&
               !(out->traits & INSN_NO_OP) &&
               ZYAN_SUCCESS(
                   ZydisDecoderDecodeOperands(decoder, &context, info, decoded.operands, info->operand_count))) {
        describe_stack(&decoded, out);
        describe_spares(&decoded, out);
    }
    return describe_reference(info, out) && can_move(info, out);
}

/* Most of a program is the same few thousand short instructions, and an Insn depends on nothing but their bytes.
 * The first bytes suggest a length, and the bytes of that length are the key. Direct branches differ only in their
 * distances, which are left out of it. */
typedef struct {
    uint64_t key;
    Insn insn;
} Remembered;

enum { MEMO_BITS = 14 };

static size_t memo_slot(uint64_t key)
{
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MEMO_BITS));
}

static inline bool recall(bool is_narrow, Slice bytes, uint64_t address, Insn *out)
{
    static _Thread_local uint8_t lengths[1 << MEMO_BITS];
    static _Thread_local Remembered memo[1 << MEMO_BITS];
    uint64_t word;
    if (bytes.size < sizeof word)
        return describe(is_narrow, bytes, address, out);
    memcpy(&word, bytes.data, sizeof word);
    size_t opcode_size = (word & 0xfe) == 0xe8 ? 1 : (word & 0xf0ff) == 0x800f ? 2 : 0;
    uint8_t *guess = &lengths[memo_slot(word & 0xffffff)];
    size_t length = opcode_size ? opcode_size + 4 : *guess;
    uint64_t key = word & ((UINT64_C(1) << 8 * (opcode_size ? opcode_size : length)) - 1);
    const Remembered *known = &memo[memo_slot(key)];
    int64_t distance = opcode_size ? (int32_t)(word >> 8 * opcode_size) + (int64_t)length : known->insn.reference;
    if (length && known->key == key && known->insn.length == length && known->insn.detail / X86_NARROW == is_narrow &&
        distance <= INT32_MAX) {
        *out = known->insn;
        out->address = address;
        out->reference = (int32_t)distance;
        return true;
    }
    if (!describe(is_narrow, bytes, address, out))
        return false;
    if (out->length < sizeof word) {
        *guess = out->length;
        key = opcode_size ? key : word & ((UINT64_C(1) << 8 * out->length) - 1);
        memo[memo_slot(key)] = (Remembered){key, *out};
    }
    return true;
}

bool x86_decode(Slice bytes, uint64_t address, Insn *out)
{
    return recall(false, bytes, address, out);
}

bool x86_decode_narrow(Slice bytes, uint64_t address, Insn *out)
{
    return recall(true, bytes, address, out);
}
