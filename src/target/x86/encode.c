/* encode.c: the bytes of the few x86-64 instructions that the copy adds, and of those that it moves. */
#include "target/x86/x86.h"

enum { REX = 0x40, REX_W = 0x08, REX_R = 0x04, REX_X = 0x02, REX_B = 0x01 };

/* A short branch is 2 bytes long and reaches 128 bytes from its end. */
enum { SHORT_REACH = 126 };

static uint8_t mod_rm(unsigned mod, unsigned reg, unsigned rm)
{
    return (uint8_t)(mod << 6 | (reg & 7) << 3 | (rm & 7));
}

static uint8_t wide_prefix(unsigned reg)
{
    return REX | REX_W | (reg >= R8 ? REX_R : 0);
}

void x86_put_wide_stack(Code *code, unsigned opcode, unsigned reg, int offset)
{
    bool is_short = offset == (int8_t)offset;
    PUT(code, wide_prefix(reg), (uint8_t)opcode, mod_rm(is_short ? 1 : 2, reg, RSP), mod_rm(0, RSP, RSP));
    put_uint(&code->bytes, (uint64_t)offset, is_short ? 1 : 4);
}

void x86_put_wide_place(Code *code, unsigned opcode, unsigned reg, Place place)
{
    PUT(code, wide_prefix(reg), (uint8_t)opcode, mod_rm(0, reg, RBP));
    code_put_field(code, place, FIELD_RELATIVE, 4);
}

void x86_put_sum(Code *code, Place place, int64_t addend)
{
    code_put_field(code, place, FIELD_ADDED, 4);
    store_uint(code->bytes.data + code->bytes.size - 4, (uint64_t)addend, 4);
}

void x86_put_push(Code *code, unsigned reg)
{
    if (reg >= R8)
        put_u8(&code->bytes, REX | REX_B);
    put_u8(&code->bytes, 0x50 | (reg & 7));
}

void x86_put_compare(Code *code, unsigned reg, uint32_t value)
{
    bool is_short = value <= INT8_MAX;
    PUT(code, REX | REX_W | (reg >= R8 ? REX_B : 0), is_short ? 0x83 : 0x81, mod_rm(3, 7, reg));
    put_uint(&code->bytes, value, is_short ? 1 : 4);
}

void x86_put_jump_if(Code *code, unsigned condition, Place target)
{
    if (code_is_near(code, target, SHORT_REACH)) {
        put_u8(&code->bytes, 0x70 | condition);
        code_put_field(code, target, FIELD_SHORT, 1);
    } else {
        PUT(code, 0x0f, (uint8_t)(0x80 | condition));
        code_put_field(code, target, FIELD_RELATIVE, 4);
    }
}

void x86_put_jump(Code *code, Place target)
{
    bool is_near = code_is_near(code, target, SHORT_REACH);
    put_u8(&code->bytes, is_near ? 0xeb : 0xe9);
    code_put_field(code, target, is_near ? FIELD_SHORT : FIELD_RELATIVE, is_near ? 1 : 4);
}

size_t x86_put_short_branch(Code *code, uint8_t opcode)
{
    PUT(code, opcode, 0);
    return code->bytes.size;
}

void x86_land_short_branch(Code *code, size_t branch_end)
{
    code->bytes.data[branch_end - 1] = (uint8_t)(code->bytes.size - branch_end);
}

void x86_put_plain_call(Code *code, Place target)
{
    put_u8(&code->bytes, 0xe8);
    code_put_field(code, target, FIELD_RELATIVE, 4);
}

void x86_put_address(Code *code, unsigned result, uint64_t address)
{
    if (code->layout->is_far) {
        PUT(code, REX | REX_W | (result >= R8 ? REX_B : 0), (uint8_t)(0xb8 | (result & 7)));
        put_uint(&code->bytes, address, 8);
        return;
    }
    if (code->layout->is_relocatable) {
        x86_put_wide_place(code, OP_LEA, result, (Place){PLACE_ORIGINAL, address});
        return;
    }
    if (result >= R8)
        put_u8(&code->bytes, REX | REX_B);
    put_u8(&code->bytes, 0xb8 | (result & 7));
    put_uint(&code->bytes, address, 4);
}

void x86_put_padding(Code *code, size_t size)
{
    /* The sequences that the Intel and AMD manuals recommend, by length. */
    static const uint8_t no_ops[][11] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
        {0x66, 0x0f, 0x1f, 0x84},
        {0x66, 0x66, 0x0f, 0x1f, 0x84},
        {0x66, 0x66, 0x66, 0x0f, 0x1f, 0x84},
    };
    while (size) {
        size_t length = size < COUNT_OF(no_ops) ? size : COUNT_OF(no_ops);
        put_bytes(&code->bytes, no_ops[length - 1], length);
        size -= length;
    }
}

void x86_put_copy(Code *code, const Insn *insn, const uint8_t *bytes)
{
    if (!insn->detail) {
        put_bytes(&code->bytes, bytes, insn->length);
        return;
    }
    unsigned rest = insn->length - insn->detail - 4U;
    put_bytes(&code->bytes, bytes, insn->detail);
    code_put_field(code, (Place){PLACE_ORIGINAL, insn_reference(insn)}, FIELD_RELATIVE + rest, 4);
    put_bytes(&code->bytes, bytes + insn->detail + 4, rest);
}

size_t x86_encode_with_base(const Decoded *decoded, unsigned base, int64_t displacement, uint8_t *bytes)
{
    ZydisEncoderRequest request;
    ZyanUSize length = ZYDIS_MAX_INSTRUCTION_LENGTH;
    RegisterUse use = x86_registers_of(decoded);
    if (((use.read | use.written) & x86_register_bit(base)) ||
        !ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(&decoded->info, decoded->operands,
                                                                     decoded->info.operand_count_visible, &request)))
        return 0;
    for (ZydisEncoderOperand *operand = request.operands; operand < request.operands + request.operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            operand->mem.base = base == NO_REGISTER ? ZYDIS_REGISTER_NONE : (ZydisRegister)(ZYDIS_REGISTER_RAX + base);
            operand->mem.displacement = displacement;
        }
    }
    return ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes, &length)) ? length : 0;
}

/* An indirect branch is its prefixes, the byte ff and an operand. The same operand follows the opcode of a load. */
void x86_put_operand_load(Code *code, unsigned reg, const Insn *insn, const uint8_t *bytes, int stack_excess)
{
    enum { PREFIX_FS = 0x64, PREFIX_GS = 0x65, PREFIX_ADDRESS_SIZE = 0x67 };
    bool is_far = insn->detail && code->layout->is_far;
    uint64_t slot = insn->detail ? insn_end(insn) + (uint64_t)load_int(bytes + insn->detail, 4) : 0;
    if (is_far)
        x86_put_address(code, reg, slot);
    unsigned extension = 0;
    const uint8_t *at = bytes;
    for (; *at != 0xff; at++) {
        extension = (*at & 0xf0) == REX ? *at & (REX_X | REX_B) : 0;
        if (*at == PREFIX_FS || *at == PREFIX_GS || *at == PREFIX_ADDRESS_SIZE)
            put_u8(&code->bytes, *at);
    }
    unsigned mod = at[1] >> 6, rm = at[1] & 7;
    const uint8_t *rest = at + 2, *end = bytes + insn->length;
    PUT(code, (uint8_t)(wide_prefix(reg) | (!is_far ? extension : reg >= R8 ? REX_B : 0)), OP_LOAD);
    if (is_far) {
        put_u8(&code->bytes, mod_rm(0, reg, reg));
        return;
    }
    if (stack_excess && mod != 3 && rm == RSP && (*rest & 7) == RSP && !(extension & REX_B)) {
        int64_t displacement = end > rest + 1 ? load_int(rest + 1, (size_t)(end - rest - 1)) : 0;
        PUT(code, mod_rm(2, reg, rm), *rest);
        put_uint(&code->bytes, (uint64_t)(displacement + stack_excess), 4);
        return;
    }
    put_u8(&code->bytes, mod_rm(mod, reg, rm));
    if (insn->detail)
        code_put_field(code, (Place){PLACE_ORIGINAL, slot}, FIELD_RELATIVE, 4);
    else
        put_bytes(&code->bytes, rest, (size_t)(end - rest));
}

bool x86_is_relative_field(unsigned form)
{
    return form < FIELD_ADDED;
}

bool x86_apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value)
{
    size_t size = form == FIELD_SHORT ? 1 : 4;
    if (!x86_is_relative_field(form))
        value += (uint64_t)load_int(field, size);
    else
        value -= address + size + (form == FIELD_SHORT ? 0 : form - FIELD_RELATIVE);
    store_uint(field, value, size);
    return (uint64_t)load_int(field, size) == value;
}

void x86_write_jump(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to)
{
    at[0] = form->size == 2 ? 0xeb : 0xe9;
    store_uint(at + 1, to - (from + form->size), form->size - 1U);
}
