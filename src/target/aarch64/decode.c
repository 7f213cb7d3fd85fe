/* decode.c: where an instruction leads, and which registers it uses.
 *
 * Only the groups of the encoding are told apart, so an extension that adds to a group needs nothing here. To be safe,
 * an instruction may be said to read a register or the flags when it does not, but never to overwrite them. */
#include "target/aarch64/aarch64.h"

typedef struct {
    RegisterUse use;
    uint8_t reads, writes; /* A64_FLAGS */
} Effects;

enum {
    SYSTEM_ARGUMENTS = 0x13f,
    HINT_STRIP_LINK = 7,
    HINT_FIRST_SIGNING = 8,
    HINT_SIGN_LINK = 24,
    HINT_FIRST_LANDING = 32
};

static Effects uses(uint64_t read, uint64_t written, bool sets_flags)
{
    return (Effects){{read, written, .may_fault = false}, 0, sets_flags ? A64_FLAGS : 0};
}

static Effects reading_flags(Effects effects)
{
    effects.reads = A64_FLAGS;
    return effects;
}

static Effects may_use_any_field(uint32_t word)
{
    uint64_t result = register_set(a64_d(word));
    return reading_flags(uses(result | register_set(a64_n(word)) | register_set(a64_m(word)), result, false));
}

static Effects of_immediate_group(uint32_t word)
{
    uint64_t result = a64_plain(a64_d(word)), source = a64_plain(a64_n(word));
    unsigned operation = bits(word, 30, 29);
    switch (bits(word, 25, 23)) {
    case 0:
    case 1:
        return uses(0, result, false);
    case 2: /* add, sub */
        return uses(register_set(a64_n(word)), operation & 1 ? result : register_set(a64_d(word)), operation & 1);
    case 3: /* with tags; min, max */
        return uses(register_set(a64_n(word)), register_set(a64_d(word)), false);
    case 4: /* and, orr, eor */
        return uses(source, operation == 3 ? result : register_set(a64_d(word)), operation == 3);
    case 5: /* movn, movz, movk */
        return uses(operation == 3 ? result : 0, result, false);
    case 6: /* bit fields */
        return uses(source | (operation == 1 ? result : 0), result, false);
    default:
        return uses(source | a64_plain(a64_m(word)), result, false);
    }
}

static Effects of_register_group(uint32_t word)
{
    uint64_t result = a64_plain(a64_d(word)), first = a64_plain(a64_n(word)), second = a64_plain(a64_m(word));
    bool sets_flags = bits(word, 29, 29);
    if (!bits(word, 28, 28) && !bits(word, 24, 24))
        return uses(first | second, result, bits(word, 30, 29) == 3);
    if (!bits(word, 28, 28) && bits(word, 21, 21)) /* with an extended register */
        return uses(register_set(a64_n(word)) | second, sets_flags ? result : register_set(a64_d(word)), sets_flags);
    if (!bits(word, 28, 28))
        return uses(first | second, result, sets_flags);
    if (bits(word, 24, 24)) /* multiply and add */
        return uses(first | second | a64_plain(bits(word, 14, 10)), result, false);
    switch (bits(word, 23, 21)) {
    case 0: /* with carry, or a change to some of the flags */
        return reading_flags(bits(word, 15, 10) ? uses(first, 0, false) : uses(first | second, result, sets_flags));
    case 2: /* conditional compare */
        return reading_flags(uses(first | (bits(word, 11, 11) ? 0 : second), 0, true));
    case 4:
        return reading_flags(uses(first | second, result, false));
    case 6: /* one source or two; those that sign a pointer change it in place */
        if (bits(word, 30, 30))
            return uses(first | (a64_m(word) ? result : 0), result, false);
        return uses(first | second, result, false);
    default:
        return may_use_any_field(word);
    }
}

static Effects of_vector_group(uint32_t word)
{
    uint64_t result = a64_plain(a64_d(word)), source = a64_plain(a64_n(word));
    if (matches(word, 0x5f000000, 0x1e000000) &&
        (!bits(word, 21, 21) || !bits(word, 15, 10))) { /* to or from integers */
        unsigned operation = bits(word, 18, 16);
        bool takes_integer = operation == 2 || operation == 3 || operation == 7;
        return takes_integer ? uses(source, 0, false) : uses(0, result, false);
    }
    if (matches(word, 0x5f200400, 0x1e200400)) /* fccmp, fcsel */
        return reading_flags(uses(0, 0, false));
    if (matches(word, 0x5f203c00, 0x1e202000))
        return uses(0, 0, true);
    if (matches(word, 0xbfe08400, 0x0e000400) && bits(word, 11, 11)) /* dup, ins; smov, umov */
        return bits(word, 13, 13) ? uses(0, result, false) : uses(source, 0, false);
    return uses(0, 0, false);
}

/* Few of the instructions on scalable vectors name general registers. Those on matrices also index with w8 to w15. */
static Effects of_scalable_group(uint32_t word)
{
    unsigned class = bits(word, 31, 24), kind = bits(word, 15, 13);
    bool is_matrix = !bits(word, 26, 26), is_memory = bits(word, 31, 31);
    bool has_scalars = bits(word, 21, 21) && ((class == 0x04 && (kind == 2 || kind == 7)) ||
                                              (class == 0x05 && kind % 4 == 1) || (class == 0x25 && kind < 6));
    Effects effects =
        has_scalars || is_matrix
            ? may_use_any_field(word)
            : reading_flags(uses(is_memory ? register_set(a64_n(word)) | register_set(a64_m(word)) : 0, 0, false));
    effects.use.read |= is_matrix || class == 0x25 ? 0xff00 : 0;
    effects.use.may_fault = is_memory;
    return effects;
}

static Effects of_hint(unsigned number)
{
    uint64_t link = register_set(X30);
    if (number == HINT_STRIP_LINK || (number >= HINT_SIGN_LINK && number < HINT_FIRST_LANDING))
        return uses(link, link, false);
    if (number >= HINT_FIRST_SIGNING && number < 2 * HINT_FIRST_SIGNING)
        return uses(register_set(X16) | register_set(X17), register_set(X17), false);
    return uses(number > HINT_FIRST_LANDING + 7 ? register_set(X16) : 0, 0, false); /* chkfeat */
}

static bool is_hint(uint32_t word)
{
    return matches(word, 0xfffff01f, A64_NOP);
}

static bool is_system_call(uint32_t word)
{
    return matches(word, 0xffe0001f, 0xd4000001);
}

static bool is_branch_through_register(uint32_t word)
{
    return matches(word, 0xfe1ff000, 0xd61f0000) && bits(word, 23, 21) <= 2;
}

static Effects of_branch_group(uint32_t word)
{
    enum { FLAGS_REGISTER = 0x5a10 };
    if (matches(word, 0x7c000000, A64_B))
        return uses(0, bits(word, 31, 31) ? register_set(X30) : 0, false);
    if (matches(word, 0x7c000000, 0x34000000))
        return uses(a64_plain(a64_d(word)), 0, false);
    if (is_branch_through_register(word))
        return uses(a64_plain(a64_target_register(word)) | (bits(word, 24, 24) ? register_set(a64_d(word)) : 0),
                    bits(word, 21, 21) ? register_set(X30) : 0, false);
    if (is_system_call(word))
        return uses(SYSTEM_ARGUMENTS, register_set(0), false);
    if (is_hint(word))
        return of_hint(bits(word, 11, 5));
    if (!matches(word, 0xffc00000, 0xd5000000))
        return reading_flags(uses(0, 0, false));
    uint64_t reg = a64_plain(a64_d(word));
    Effects effects = bits(word, 21, 21) ? uses(0, reg, false) : uses(reg, 0, false);
    effects.use.may_fault = true;
    return bits(word, 19, 5) == FLAGS_REGISTER || matches(word, 0xfffff000, 0xd5004000) ? reading_flags(effects)
                                                                                        : effects;
}

static bool is_branch_group(uint32_t word)
{
    return matches(word, 0x1c000000, 0x14000000);
}

static Effects effects_of(uint32_t word)
{
    if (a64_is_memory(word)) {
        MemoryUse memory = a64_memory_use(word);
        return (Effects){memory.use, memory.size ? 0 : A64_FLAGS, 0};
    }
    if (matches(word, 0x1c000000, 0x10000000))
        return of_immediate_group(word);
    if (matches(word, 0x0e000000, 0x0a000000))
        return of_register_group(word);
    if (matches(word, 0x0e000000, 0x0e000000))
        return of_vector_group(word);
    if (is_branch_group(word))
        return of_branch_group(word);
    return of_scalable_group(word);
}

RegisterUse a64_register_use(const Insn *insn, const uint8_t *bytes)
{
    (void)insn;
    return effects_of(risc_word(bytes)).use;
}

uint64_t a64_address_of(uint32_t word, uint64_t address)
{
    int64_t distance = (int64_t)signed_bits(word, 23, 5) * 4 + bits(word, 30, 29);
    return bits(word, 31, 31) ? (address & ~UINT64_C(0xfff)) + (uint64_t)distance * 4096 : address + (uint64_t)distance;
}

static void set_target(Insn *insn, FlowKind flow, int32_t words)
{
    insn->flow = (uint8_t)flow;
    insn->reference_kind = REFERS_TO_TARGET;
    insn->reference = words * RISC_WORD;
}

static void decode_hint(unsigned number, Insn *insn)
{
    insn->traits |= number == 0 ? INSN_NO_OP | INSN_PADDING : number / 8 == HINT_FIRST_LANDING / 8 ? INSN_LANDING : 0;
    insn->reads |= number == HINT_STRIP_LINK ? A64_LINK : 0;
}

/* False for what only the kernel or a debugger can run. */
static bool decode_control(uint32_t word, Insn *insn)
{
    enum { ALWAYS = 14 };
    static const uint8_t through_register[] = {FLOW_JUMP_INDIRECT, FLOW_CALL_INDIRECT, FLOW_RETURN};
    if (matches(word, 0x7c000000, A64_B)) {
        set_target(insn, bits(word, 31, 31) ? FLOW_CALL : FLOW_JUMP, signed_bits(word, 25, 0));
    } else if (matches(word, 0xff000000, A64_B_IF)) {
        set_target(insn, bits(word, 3, 0) >= ALWAYS ? FLOW_JUMP : FLOW_BRANCH, signed_bits(word, 23, 5));
    } else if (matches(word, 0x7c000000, 0x34000000)) {
        set_target(insn, FLOW_BRANCH, signed_bits(word, bits(word, 25, 25) ? 18 : 23, 5));
    } else if (is_branch_through_register(word)) {
        insn->flow = through_register[bits(word, 22, 21)];
        insn->writes |= insn->flow == FLOW_RETURN && a64_target_register(word) != X30 ? A64_LINK : 0;
        insn->reads |= insn->flow != FLOW_RETURN && a64_n(word) == X30 ? A64_LINK : 0;
        return a64_target_register(word) != A64_ZERO;
    } else if (is_system_call(word) || matches(word, ~31U, A64_SET_THREAD)) {
        insn->flow = FLOW_SYSTEM;
    } else if (matches(word, 0xff000000, 0xd4000000)) {
        insn->flow = FLOW_STOP;
    } else if (is_hint(word)) {
        decode_hint(bits(word, 11, 5), insn);
    } else {
        return matches(word, 0xffc00000, 0xd5000000);
    }
    return true;
}

static void decode_memory(uint32_t word, Insn *insn)
{
    MemoryUse memory = a64_memory_use(word);
    insn->traits |= memory.traits;
    if (memory.base == NO_REGISTER) {
        insn->reference_kind = memory.loads ? REFERS_TO_DATA : REFERS_TO_NOTHING;
        insn->reference = (int32_t)memory.offset;
        insn->data_size = (uint8_t)memory.size;
    } else if (memory.base == A64_SP || memory.base == X29) {
        insn->reads &= (uint8_t)~A64_LINK;
        insn->traits |= memory.loads ? INSN_STACK_READ : 0;
    }
}

static bool decode_other(uint32_t word, RegisterUse use, Insn *insn)
{
    if (a64_is_address(word) && !bits(word, 31, 31)) {
        insn->reference_kind = REFERS_TO_ADDRESS;
        insn->reference = (int32_t)(a64_address_of(word, insn->address) - insn->address);
    } else if (a64_is_address(word)) { /* so that the page is within the copy's reach too */
        int64_t distance = (int64_t)(a64_address_of(word, insn->address) - insn->address);
        return distance == (int32_t)distance;
    } else if (matches(word, 0xff80001f, A64_ADD | A64_SP) &&
               !(use.read & (register_set(A64_SP) | register_set(X29)))) {
        insn->traits |= INSN_STACK_SWITCH;
    } else if (word >> 16 == 0) {
        insn->flow = FLOW_STOP;
        insn->traits |= INSN_UNLIKELY | (word ? 0 : INSN_PADDING);
    } else if (!bits(word, 28, 27)) { /* of these, only the scalable vectors and matrices exist */
        return bits(word, 26, 25) == 2 || (bits(word, 26, 25) == 0 && bits(word, 31, 31));
    }
    return true;
}

bool a64_decode(Slice bytes, uint64_t address, Insn *out)
{
    if (bytes.size < RISC_WORD || address % RISC_WORD)
        return false;
    uint32_t word = risc_word(bytes.data);
    Effects effects = effects_of(word);
    *out = (Insn){address, .length = RISC_WORD, .reads = effects.reads, .writes = effects.writes};
    if (is_branch_group(word))
        return decode_control(word, out);
    out->reads |= effects.use.read & register_set(X30) ? A64_LINK : 0;
    out->writes |= effects.use.written & register_set(X30) ? A64_LINK : 0;
    if (!a64_is_memory(word))
        return decode_other(word, effects.use, out);
    decode_memory(word, out);
    return true;
}
