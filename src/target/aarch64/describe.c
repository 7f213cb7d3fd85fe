/* describe.c: an instruction's text and class.
 *
 * Capstone 4 gives the text of the base instruction set. It is older than the atomics and pointer authentication,
 * which compilers now use everywhere, so those are spelled here. Anything else is shown as its word. */
#include "target/aarch64/aarch64.h"
#include "target/capstone.h"

#include <inttypes.h>
#include <stdio.h>

#define SPELL(member, ...) (void)snprintf(member, sizeof(member), __VA_ARGS__)

typedef struct {
    char text[4];
} Name;

static Name name_of(unsigned reg, bool is_wide, bool can_be_stack)
{
    Name name;
    if (reg == A64_SP)
        SPELL(name.text, "%s", can_be_stack ? "sp" : is_wide ? "xzr" : "wzr");
    else
        SPELL(name.text, "%c%u", is_wide ? 'x' : 'w', reg % 32);
    return name;
}

static bool spell_atomic(uint32_t word, InsnText *out)
{
    static const char *const operations[] = {"ldadd",  "ldclr",  "ldeor",  "ldset", "ldsmax",
                                             "ldsmin", "ldumax", "ldumin", "swp"};
    static const char *const orders[] = {"", "l", "a", "al"}, *const sizes[] = {"b", "h", "", ""};
    unsigned size = bits(word, 31, 30), operation = bits(word, 15, 12),
             order = bits(word, 22, 22) << 1 | bits(word, 15, 15);
    bool is_pair = matches(word, 0xbfa07c00, 0x08207c00), is_wide = size == (is_pair ? 1 : 3);
    Name first = name_of(a64_m(word), is_wide, false), second = name_of(a64_d(word), is_wide, false),
         base = name_of(a64_n(word), true, true);
    SPELL(out->operands, "%s, %s, [%s]", first.text, second.text, base.text);
    if (is_pair) {
        SPELL(out->mnemonic, "casp%s", orders[order]);
        SPELL(out->operands, "%s, %s, %s, %s, [%s]", first.text, name_of(a64_m(word) | 1, is_wide, false).text,
              second.text, name_of(a64_d(word) | 1, is_wide, false).text, base.text);
    } else if (matches(word, 0x3fa07c00, 0x08a07c00)) {
        SPELL(out->mnemonic, "cas%s%s", orders[order], sizes[size]);
    } else if (matches(word, 0x3ffffc00, 0x38bfc000)) {
        SPELL(out->mnemonic, "ldapr%s", sizes[size]);
        SPELL(out->operands, "%s, [%s]", second.text, base.text);
    } else if (matches(word, 0x3f200c00, 0x38200000) && operation < COUNT_OF(operations)) {
        SPELL(out->mnemonic, "%s%s%s", operations[operation], orders[bits(word, 23, 22)], sizes[size]);
    } else {
        return false;
    }
    return true;
}

static bool spell_authentication(uint32_t word, InsnText *out)
{
    static const char *const hints[] = {
        [7] = "xpaclri", "pacia1716", [10] = "pacib1716", [12] = "autia1716", [14] = "autib1716", [24] = "paciaz",
        "paciasp",       "pacibz",    "pacibsp",          "autiaz",           "autiasp",          "autibz",
        "autibsp",       "bti",       [34] = "bti",       [36] = "bti",       [38] = "bti"};
    static const char *const branches[] = {"br", "blr", "ret", "?"}, *const landings[] = {"", "c", "j", "jc"};
    unsigned hint = bits(word, 11, 5), kind = bits(word, 22, 21);
    bool has_modifier = bits(word, 24, 24);
    if (matches(word, 0xfffff01f, A64_NOP) && hint < COUNT_OF(hints) && hints[hint]) {
        SPELL(out->mnemonic, "%s", hints[hint]);
        SPELL(out->operands, "%s", hint >= 32 ? landings[hint / 2 % 4] : "");
    } else if (matches(word, 0xfe9ff800, 0xd61f0800)) {
        SPELL(out->mnemonic, "%sa%c%s", branches[kind], bits(word, 10, 10) ? 'b' : 'a',
              has_modifier || kind == 2 ? "" : "z");
        SPELL(out->operands, "%s%s%s", kind == 2 ? "" : name_of(a64_n(word), true, false).text,
              has_modifier ? ", " : "", has_modifier ? name_of(a64_d(word), true, true).text : "");
    } else {
        return false;
    }
    return true;
}

static InsnText text_of(uint32_t word, Slice bytes, uint64_t address)
{
    InsnText text;
    if (!spell_atomic(word, &text) && !spell_authentication(word, &text) &&
        !capstone_text(DIALECT_AARCH64, (Slice){bytes.data, RISC_WORD}, address, &text)) {
        SPELL(text.mnemonic, ".inst");
        SPELL(text.operands, "0x%08" PRIx32, word);
    }
    return text;
}

static const char *disassemble(Arena *arena, Slice bytes, uint64_t address)
{
    uint32_t word = risc_word(bytes.data);
    InsnText text = text_of(word, bytes, address);
    Insn insn;
    char *last = strrchr(text.operands, '#');
    if (last && a64_decode(bytes, address, &insn) &&
        (insn.reference_kind != REFERS_TO_NOTHING || a64_is_address(word))) {
        *last = 0;
        return arena_printf(arena, "%s %s%#" PRIx64, text.mnemonic, text.operands,
                            a64_is_address(word) ? a64_address_of(word, address) : insn_reference(&insn));
    }
    return arena_printf(arena, "%s%s%s", text.mnemonic, *text.operands ? " " : "", text.operands);
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !has_prefix(text, *starts))
        starts++;
    return *starts != NULL;
}

static void add_vector_facts(uint32_t word, InsnFacts *facts)
{
    static const char *const moves[] = {"fmov", "fcsel", "mov", "mvni", "dup", "ins", "umov",
                                        "smov", "ext",   "zip", "uzp",  "trn", "tb",  NULL};
    static const char *const fused[] = {"fmadd", "fmsub", "fnmadd", "fnmsub", "fmla", "fmls", NULL};
    static const char *const single[] = {"fadd", "fsub", "fmul", "fnmul", "fdiv",   "fsqrt",
                                         "fmin", "fmax", "fabd", "frecp", "frsqrt", NULL};
    static const Precision scalar_precisions[] = {PRECISION_SINGLE, PRECISION_DOUBLE, PRECISION_SINGLE, PRECISION_HALF};
    bool is_scalar = bits(word, 28, 28), is_float = facts->opcode[0] == 'f' || strstr(facts->opcode, "cvtf");
    facts->kind = starts_with_any(facts->opcode, moves) ? INLAY_MOVE : is_float ? INLAY_FLOAT : INLAY_INTEGER;
    facts->vector_width = (uint16_t)(is_scalar ? 0 : 64U << bits(word, 30, 30));
    if (is_scalar && !bits(word, 30, 30))
        facts->precision = scalar_precisions[bits(word, 23, 22)];
    else if (bits(word, 24, 24) ? !bits(word, 23, 23) : !bits(word, 21, 21))
        facts->precision = PRECISION_HALF;
    else
        facts->precision = bits(word, 22, 22) ? PRECISION_DOUBLE : PRECISION_SINGLE;
    unsigned lanes = is_scalar ? 1 : facts->vector_width / (16U << facts->precision);
    facts->flops =
        (uint16_t)(lanes * (starts_with_any(facts->opcode, fused) ? 2 : starts_with_any(facts->opcode, single)));
}

static InsnFacts facts_of(Slice bytes, uint64_t site)
{
    (void)site;
    static const char *const moves[] = {"mov", "csel", "sxt", "uxt", NULL};
    uint32_t word = risc_word(bytes.data);
    InsnFacts facts = {INLAY_OTHER};
    Insn insn;
    a64_decode(bytes, 0, &insn);
    SPELL(facts.opcode, "%.*s", OPCODE_SIZE - 1, text_of(word, bytes, 0).mnemonic);
    if (a64_is_memory(word)) {
        MemoryUse memory = a64_memory_use(word);
        facts.loads = memory.loads;
        facts.stores = memory.stores;
        facts.kind = memory.is_atomic ? INLAY_ATOMIC : memory.loads || memory.stores ? INLAY_MOVE : INLAY_OTHER;
        facts.vector_width = memory.is_vector && memory.size >= (bits(word, 29, 28) == 2 ? 32U : 16U) ? 128 : 0;
    } else if (matches(word, 0x0e000000, 0x0e000000)) {
        add_vector_facts(word, &facts);
    } else if (matches(word, 0x1c000000, 0x10000000) || matches(word, 0x0e000000, 0x0a000000)) {
        facts.kind = starts_with_any(facts.opcode, moves) ? INLAY_MOVE : INLAY_INTEGER;
    } else if (!matches(word, ~31U, A64_SET_THREAD)) {
        facts.kind = risc_class_of(&insn);
    }
    return facts;
}

const Describer a64_describer = {facts_of, disassemble, .fresh_frame_size = 0};
