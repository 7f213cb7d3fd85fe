/* describe.c: an instruction's text and class. The text has GNU's names, and of its shorthands only the commonest. */
#include "target/alpha/alpha.h"

#include <inttypes.h>
#include <stdio.h>

/* clang-format off */
static const char *const registers[32] = {
    "v0", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7", "s0", "s1", "s2", "s3", "s4", "s5", "fp",
    "a0", "a1", "a2", "a3", "a4", "a5", "t8", "t9", "t10", "t11", "ra", "t12", "at", "gp", "sp", "zero"};

static const char *const by_opcode[64] = {
    [OP_LDA] = "lda", "ldah", "ldbu", "ldq_u", "ldwu", "stw", "stb", "stq_u",
    [OP_FIRST_FLOAT_ACCESS] = "ldf", "ldg", "lds", "ldt", "stf", "stg", "sts", "stt",
    "ldl", "ldq", "ldl_l", "ldq_l", "stl", "stq", "stl_c", "stq_c",
    "br", "fbeq", "fblt", "fble", "bsr", "fbne", "fbge", "fbgt", "blbc", "beq", "blt", "ble", "blbs", "bne", "bge", "bgt"};

/* For each opcode with functions: their numbers in hexadecimal, and their names. */
static const char *const by_function[OP_FIRST_FLOAT_ACCESS] = {
    [OP_FIRMWARE] = " 0 halt 80 bpt 81 bugchk 83 callsys 86 imb 9e rduniq 9f wruniq aa gentrap ",
    [OP_ARITHMETIC] = " 0 addl 2 s4addl 9 subl b s4subl f cmpbge 12 s8addl 1b s8subl 1d cmpult 20 addq 22 s4addq 29 subq"
        " 2b s4subq 2d cmpeq 32 s8addq 3b s8subq 3d cmpule 40 addl/v 49 subl/v 4d cmplt 60 addq/v 69 subq/v 6d cmple ",
    [OP_LOGIC] = " 0 and 8 andnot 14 cmovlbs 16 cmovlbc 20 or 24 cmoveq 26 cmovne 28 ornot 40 xor 44 cmovlt 46 cmovge"
        " 48 eqv 61 amask 64 cmovle 66 cmovgt 6c implver ",
    [OP_SHIFT] = " 2 mskbl 6 extbl b insbl 12 mskwl 16 extwl 1b inswl 22 mskll 26 extll 2b insll 30 zap 31 zapnot"
        " 32 mskql 34 srl 36 extql 39 sll 3b insql 3c sra 52 mskwh 57 inswh 5a extwh 62 msklh 67 inslh 6a extlh 72 mskqh"
        " 77 insqh 7a extqh ",
    [OP_MULTIPLY] = " 0 mull 20 mulq 30 umulh 40 mull/v 60 mulq/v ",
    [OP_TO_FLOAT] = " 4 itofs a sqrtf b sqrts 14 itoff 24 itoft 2a sqrtg 2b sqrtt ",
    [OP_FLOAT] = " 0 adds 1 subs 2 muls 3 divs 20 addt 21 subt 22 mult 23 divt 24 cmptun 25 cmpteq 26 cmptlt 27 cmptle"
        " 2c cvtts 2f cvttq 3c cvtqs 3e cvtqt ",
    [OP_FLOAT_BITS] = " 10 cvtlq 20 cpys 21 cpysn 22 cpyse 24 mt_fpcr 25 mf_fpcr 2a fcmoveq 2b fcmovne 2c fcmovlt"
        " 2d fcmovge 2e fcmovle 2f fcmovgt 30 cvtql ",
    [OP_MISCELLANY] = " 0 trapb 400 excb 4000 mb 4400 wmb 8000 fetch a000 fetch_m c000 rpcc e000 rc e800 ecb f000 rs"
        " f800 wh64 fc00 wh64en ",
    [OP_JUMP] = " 0 jmp 1 jsr 2 ret 3 jcr ",
    [OP_EXTENSIONS] = " 0 sextb 1 sextw 30 ctpop 31 perr 32 ctlz 33 cttz 34 unpkbw 35 unpkbl 36 pkwb 37 pklb 38 minsb8"
        " 39 minsw4 3a minub8 3b minuw4 3c maxub8 3d maxuw4 3e maxsb8 3f maxsw4 70 ftoit 78 ftois "};
/* clang-format on */

static bool is_float_operation(unsigned opcode)
{
    return opcode >= OP_TO_FLOAT && opcode <= OP_FLOAT_BITS;
}

/* A floating-point operation's ways of rounding and trapping are left out. */
static unsigned function_of(uint32_t word)
{
    unsigned opcode = opcode_of(word);
    if (opcode == OP_FIRMWARE || opcode == OP_MISCELLANY)
        return bits(word, 15, 0);
    return opcode == OP_JUMP ? bits(word, 15, 14) : bits(word, is_float_operation(opcode) ? 10 : 11, 5);
}

static const char *shorthand_for(uint32_t word)
{
    bool is_from_zero = operation_of(word) == BIS && field_a(word) == ALPHA_ZERO;
    if (opcode_of(word) == OP_LDQ_U && field_a(word) == ALPHA_ZERO)
        return "unop";
    if (opcode_of(word) == OP_FLOAT && (bits(word, 15, 5) & 0x3ff) == 0x2ac)
        return "cvtst";
    if (is_from_zero && !(word & HAS_LITERAL) && field_b(word) == ALPHA_ZERO)
        return field_c(word) == ALPHA_ZERO ? "nop" : "clr";
    return is_from_zero ? "mov" : NULL;
}

static void find_name(uint32_t word, char name[OPCODE_SIZE])
{
    unsigned opcode = opcode_of(word);
    char key[sizeof " ffffffff "];
    int key_length = snprintf(key, sizeof key, " %x ", function_of(word));
    const char *found = opcode < COUNT_OF(by_function) && by_function[opcode] ? strstr(by_function[opcode], key) : NULL;
    const char *text = shorthand_for(word) ? shorthand_for(word)
                       : by_opcode[opcode] ? by_opcode[opcode]
                       : found             ? found + key_length
                                           : ".long";
    (void)snprintf(name, OPCODE_SIZE, "%.*s", (int)strcspn(text, " "), text);
}

static const char *register_name(Arena *arena, unsigned reg, bool is_float)
{
    return is_float ? arena_printf(arena, "$f%u", reg) : registers[reg];
}

static const char *operate_operands(Arena *arena, uint32_t word, const char *name)
{
    bool is_float = is_float_operation(opcode_of(word)), has_literal = !is_float && (word & HAS_LITERAL);
    const char *a = register_name(arena, field_a(word), is_float ? name[0] != 'i' : name[0] == 'f');
    const char *b =
        has_literal ? arena_printf(arena, "%#x", bits(word, 20, 13)) : register_name(arena, field_b(word), is_float);
    const char *c = register_name(arena, field_c(word), is_float);
    if (strcmp(name, "clr") == 0)
        return c;
    if (strstr(name, "tof") || strstr(name, "toi"))
        return arena_printf(arena, "%s,%s", a, c);
    bool is_unary = strcmp(name, "mov") == 0 || strstr(name, "cvt") || strstr(name, "sqrt") ||
                    (opcode_of(word) == OP_EXTENSIONS && field_a(word) == ALPHA_ZERO);
    return is_unary ? arena_printf(arena, "%s,%s", b, c) : arena_printf(arena, "%s,%s,%s", a, b, c);
}

static const char *operands_of(Arena *arena, uint32_t word, const char *name, uint64_t address)
{
    unsigned opcode = opcode_of(word), a = field_a(word);
    const char *link = a == ALPHA_ZERO ? "" : arena_printf(arena, "%s,", registers[a]);
    if (name[0] == '.')
        return arena_printf(arena, "%#" PRIx32, word);
    if (opcode == OP_FIRMWARE || strcmp(name, "nop") == 0 || strcmp(name, "unop") == 0 ||
        (opcode == OP_MISCELLANY && !bits(word, 15, 15)))
        return "";
    if (opcode >= OP_BR)
        return arena_printf(arena, "%s%#" PRIx64,
                            opcode == OP_BR ? link
                                            : arena_printf(arena, "%s,", register_name(arena, a, name[0] == 'f')),
                            address + (uint64_t)((int64_t)signed_bits(word, 20, 0) + 1) * RISC_WORD);
    if (opcode == OP_JUMP || opcode == OP_MISCELLANY)
        return strcmp(name, "ret") == 0 && field_b(word) == RA
                   ? ""
                   : arena_printf(arena, "%s(%s)", link, registers[field_b(word)]);
    if (!by_opcode[opcode])
        return operate_operands(arena, word, name);
    const char *base = field_b(word) == ALPHA_ZERO ? "" : arena_printf(arena, "(%s)", registers[field_b(word)]);
    return arena_printf(arena, "%s,%d%s", register_name(arena, a, opcode >= OP_FIRST_FLOAT_ACCESS && opcode < OP_LDL),
                        signed_bits(word, 15, 0), base);
}

static const char *disassemble(Arena *arena, Slice bytes, uint64_t address)
{
    char name[OPCODE_SIZE];
    find_name(risc_word(bytes.data), name);
    const char *operands = operands_of(arena, risc_word(bytes.data), name, address);
    return arena_printf(arena, "%s%s%s", name, *operands ? " " : "", operands);
}

static InsnFacts facts_of(Slice bytes, uint64_t site)
{
    uint32_t word = risc_word(bytes.data);
    unsigned opcode = opcode_of(word), function = function_of(word);
    Insn insn;
    alpha_decode(bytes, site, &insn);
    InsnFacts facts = {.kind = word == WRUNIQ ? INLAY_OTHER : risc_class_of(&insn)};
    find_name(word, facts.opcode);
    if (facts.kind != INLAY_OTHER || opcode == OP_FIRMWARE || opcode == OP_MISCELLANY)
        return facts;
    facts.stores = alpha_stores(word);
    facts.loads = alpha_access_size(word) && !facts.stores;
    bool is_move = facts.loads || facts.stores || strstr(facts.opcode, "mov") || strstr(facts.opcode, "tof") ||
                   strstr(facts.opcode, "toi");
    facts.kind = insn.traits & (INSN_LOCKS | INSN_UNLOCKS) ? INLAY_ATOMIC
                 : is_move                                 ? INLAY_MOVE
                 : is_float_operation(opcode)              ? INLAY_FLOAT
                                                           : INLAY_INTEGER;
    facts.flops = (opcode == OP_FLOAT && function % 0x20 <= 3) || strstr(facts.opcode, "sqrt");
    facts.precision = function & 0x20 ? PRECISION_DOUBLE : PRECISION_SINGLE;
    return facts;
}

const Describer alpha_describer = {facts_of, disassemble, .fresh_frame_size = 0};
