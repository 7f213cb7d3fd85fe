/* describe.c: sort x86 instructions into classes, and count their floating-point operations.
 *
 * Zydis's categories tell the general instructions apart, but group the vector ones by extension. Those go by their
 * names, which are regular: a `v` in front changes only the encoding, and the last two letters give the format. */
#include "target/x86/describe.h"

#include <fnmatch.h>
#include <stdatomic.h>

#define FORMAT "[ps][hsd]" /* packed or scalar; half, single or double */

typedef struct {
    const char *names; /* an extended glob, for the name without its `v` */
    InlayClass kind;
    uint8_t flops; /* in each lane */
} Rule;

/* The first that matches holds. */
static const Rule rules[] = {
    {"f?(n)m@(add|sub)*" FORMAT, INLAY_FLOAT, 2},
    {"dpp[sd]", INLAY_FLOAT, 2},
    {"dpbf16ps", INLAY_FLOAT, 4},
    {"@(?(h)add|?(h)sub|addsub|mul|div|min|max|sqrt|rcp*|rsqrt*)" FORMAT, INLAY_FLOAT, 1},
    {"@(f?(i)@(add|sub|mul|div)?(r)?(p)|fsqrt)", INLAY_FLOAT, 1},
    {"@(cvt*|@(cmp|?(u)comi|round|rndscale|reduce|range|scalef|get*|fpclass|fixupimm|exp2|fmulc|fcm*c)" FORMAT ")",
     INLAY_FLOAT, 0},
    {"@(fld?(1|z|pi|l2?|lg2|ln2)|fst?(p)|fxch|fcmov*)", INLAY_MOVE, 0},
    {"@(f?(u)com*|fi@(com*|ld|st*)|fabs|fchs|ftst|fxam|fsin*|fcos|fp?(a)tan|fprem*|frndint|fscale|fxtract|f?@(l2x|xm)*"
     ")",
     INLAY_FLOAT, 0},
    {"@(?(p|k|mask|pmask|c)mov*|lddqu|xchg|bswap|leave|enter|xlat|pshuf?|pshuf[hl]w|shuf*|perm*|?(p)align*|pack*)",
     INLAY_MOVE, 0},
    {"@(?(p|k)unpck*|pextr?|pinsr?|?(p)@(blend|broadcast|gather|scatter|compress|expand)*|extr*|insert*|ps[lr]ldq)",
     INLAY_MOVE, 0},
    {"@(p!(ause|refetch*|ush*|op|opf*|config|twrite)|k*|@(and?(n)|?(x)or|test)p[sd]|lea|crc32|c[bwdq][wdqo]?(e))",
     INLAY_INTEGER, 0},
    {"@(aes*|sha*|gf2p8*|?(db|m)psadbw|mulx)", INLAY_INTEGER, 0},
    {"*", INLAY_OTHER, 0},
};

/* Those that use a vector register for one value. */
static const char scalar_names[] = "@(!(p*|broadcast*)s[hsd]|cvt*s[hsd]2*si|mov[wdq])";

static const char *plain_name(ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    return name + (*name == 'v');
}

enum { RULE_BITS = 0x3f, IS_SCALAR = 0x40, IS_KNOWN = 0x80 };

/* Matching is slow, so each mnemonic's outcome is kept. */
static unsigned match_name(ZydisMnemonic mnemonic)
{
    static _Atomic uint8_t outcomes[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    unsigned outcome = atomic_load_explicit(&outcomes[mnemonic], memory_order_relaxed);
    if (outcome)
        return outcome;
    const char *name = plain_name(mnemonic);
    while (fnmatch(rules[outcome].names, name, FNM_EXTMATCH) != 0)
        outcome++;
    outcome |= IS_KNOWN | (fnmatch(scalar_names, name, FNM_EXTMATCH) == 0 ? IS_SCALAR : 0);
    atomic_store_explicit(&outcomes[mnemonic], (uint8_t)outcome, memory_order_relaxed);
    return outcome;
}

/* call *%gs:0x10 */
static bool enters_vdso(const Decoded *decoded)
{
    enum { SYSINFO = 0x10 };
    const ZydisDecodedInstruction *info = &decoded->info;
    return info->mnemonic == ZYDIS_MNEMONIC_CALL && info->machine_mode != ZYDIS_MACHINE_MODE_LONG_64 &&
           (info->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) && info->raw.modrm.mod == 0 &&
           info->raw.disp.value == SYSINFO;
}

static InlayClass class_of(const Decoded *decoded, const Rule *rule, bool stores)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    if ((info->attributes & ZYDIS_ATTRIB_HAS_LOCK) || (info->mnemonic == ZYDIS_MNEMONIC_XCHG && stores))
        return INLAY_ATOMIC;
    if (info->mnemonic == ZYDIS_MNEMONIC_SYSCALL || info->mnemonic == ZYDIS_MNEMONIC_INT || enters_vdso(decoded))
        return INLAY_SYSTEM_CALL;
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP || info->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
        info->mnemonic == ZYDIS_MNEMONIC_ENDBR32)
        return INLAY_NO_OP;
    if (x86_is_string(decoded))
        return INLAY_STRING;
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return INLAY_CALL;
    case ZYDIS_CATEGORY_RET:
        return INLAY_RETURN;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return info->mnemonic == ZYDIS_MNEMONIC_JMP ? INLAY_JUMP : INLAY_OTHER;
    case ZYDIS_CATEGORY_COND_BR:
        return info->raw.imm[0].is_relative ? INLAY_BRANCH : INLAY_OTHER;
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
        return INLAY_MOVE;
    case ZYDIS_CATEGORY_ADOX_ADCX:
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LZCNT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_TBM:
        return INLAY_INTEGER;
    default:
        return rule->kind;
    }
}

static uint16_t vector_width_of(ZydisRegister reg)
{
    ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
    bool is_vector = kind == ZYDIS_REGCLASS_MMX || kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_YMM ||
                     kind == ZYDIS_REGCLASS_ZMM;
    return is_vector ? ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) : 0;
}

static void describe_operands(const Decoded *decoded, InsnFacts *facts)
{
    ZydisInstructionCategory category = decoded->info.meta.category;
    bool is_hint = decoded->info.mnemonic == ZYDIS_MNEMONIC_NOP || category == ZYDIS_CATEGORY_PREFETCH;
    for (const ZydisDecodedOperand *operand = decoded->operands;
         !is_hint && operand < decoded->operands + decoded->info.operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && vector_width_of(operand->reg.value) > facts->vector_width)
            facts->vector_width = vector_width_of(operand->reg.value);
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        facts->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        facts->stores |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    }
}

static void count_flops(const Decoded *decoded, const Rule *rule, InsnFacts *facts)
{
    const char *name = plain_name(decoded->info.mnemonic);
    char format = name[strlen(name) - 1];
    facts->precision = decoded->info.meta.category == ZYDIS_CATEGORY_X87_ALU ? PRECISION_EXTENDED
                       : format == 'h'                                       ? PRECISION_HALF
                       : format == 's'                                       ? PRECISION_SINGLE
                                                                             : PRECISION_DOUBLE;
    unsigned lanes = facts->vector_width ? facts->vector_width / (16U << facts->precision) : 1;
    facts->flops = (uint16_t)(lanes * rule->flops);
}

static InsnFacts facts_of(bool is_narrow, Slice bytes)
{
    Decoded decoded;
    InsnFacts facts = {0};
    if (!x86_decode_either(is_narrow, bytes.data, bytes.size, &decoded))
        return facts;
    unsigned outcome = match_name(decoded.info.mnemonic);
    const Rule *rule = &rules[outcome & RULE_BITS];
    describe_operands(&decoded, &facts);
    if (outcome & IS_SCALAR)
        facts.vector_width = 0;
    facts.kind = class_of(&decoded, rule, facts.stores);
    if (rule->flops)
        count_flops(&decoded, rule, &facts);
    x86_name_opcode(&decoded, facts.opcode);
    return facts;
}

static InsnFacts wide_facts(Slice bytes, uint64_t site)
{
    (void)site;
    return facts_of(false, bytes);
}

/* Its padding looks like arithmetic. */
static InsnFacts narrow_facts(Slice bytes, uint64_t site)
{
    InsnFacts facts = facts_of(true, bytes);
    Insn insn;
    if (x86_decode_narrow(bytes, site, &insn) && (insn.traits & INSN_NO_OP))
        facts.kind = INLAY_NO_OP;
    return facts;
}

const Describer x86_describer = {wide_facts, x86_disassemble, .fresh_frame_size = 8};
const Describer x86_narrow_describer = {narrow_facts, x86_disassemble_narrow, .fresh_frame_size = 4};
