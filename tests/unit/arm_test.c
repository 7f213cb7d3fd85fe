/* arm_test.c: reading ARM and Thumb instructions, and aiming them. The words in the tables are the GNU assembler's. */
#include "target/arm/arm.h"
#include "target/capstone.h"
#include "unit.h"

enum { ADDRESS = 0x2000000, A32 = 0, THUMB = 1 };

static Slice store(uint8_t bytes[4], uint32_t word, unsigned mode)
{
    arm_store_word(bytes, mode && word <= UINT16_MAX ? word << 16 : word, mode);
    return (Slice){bytes, 4};
}

static void test_facts(void **state)
{
    (void)state;
    static const struct {
        const char *opcode;
        unsigned mode;
        uint32_t word;
        FlowKind flow;
        bool is_conditional;
        int offset; /* of the memory that it reaches, from its base register */
        unsigned size, flops;
    } rows[] = {
        {"push", THUMB, 0xb530, FLOW_ON, false, -12, 12, 0},
        {"pop", THUMB, 0xbd10, FLOW_RETURN, false, 0, 8, 0},
        {"ldr", THUMB, 0xf85dfb04, FLOW_RETURN, false, 0, 4, 0},
        {"bx", THUMB, 0x4770, FLOW_RETURN, false, 0, 0, 0},
        {"bx", THUMB, 0x4718, FLOW_JUMP_INDIRECT, false, 0, 0, 0},
        {"blx", THUMB, 0x4798, FLOW_CALL_INDIRECT, false, 0, 0, 0},
        {"tbb", THUMB, 0xe8dff000, FLOW_JUMP_INDIRECT, false, ADDRESS + 4, 1, 0},
        {"tbh", THUMB, 0xe8dff010, FLOW_JUMP_INDIRECT, false, ADDRESS + 4, 2, 0},
        {"cbz", THUMB, 0xb110, FLOW_BRANCH, false, 0, 0, 0},
        {"svc", THUMB, 0xdf00, FLOW_SYSTEM, false, 0, 0, 0},
        {"udf", THUMB, 0xde00, FLOW_STOP, false, 0, 0, 0},
        {"ldrd", THUMB, 0xe9720102, FLOW_ON, false, -8, 8, 0},
        {"strh", THUMB, 0x5288, FLOW_ON, false, 0, 2, 0},
        {"ldrex", THUMB, 0xe8510f00, FLOW_ON, false, 0, 4, 0},
        {"vldr", THUMB, 0xed900b02, FLOW_ON, false, 8, 8, 0},
        {"vpush", THUMB, 0xed2d8b08, FLOW_ON, false, -32, 32, 0},
        {"vfma.f64", THUMB, 0xeea10b02, FLOW_ON, false, 0, 0, 2},
        {"vadd.f32", THUMB, 0xef020d44, FLOW_ON, false, 0, 0, 4},
        {"vadd.i16", THUMB, 0xef110802, FLOW_ON, false, 0, 0, 0},
        {"vld1.32", THUMB, 0xf9200a8d, FLOW_ON, false, 0, 16, 0},
        {"ldr", A32, 0x979ff100, FLOW_JUMP_INDIRECT, true, ADDRESS + 8, 4, 0},
        {"add", A32, 0x908ff100, FLOW_JUMP_INDIRECT, true, 0, 0, 0},
        {"bx", A32, 0x012fff1e, FLOW_RETURN, true, 0, 0, 0},
        {"pop", A32, 0x18bd8010, FLOW_RETURN, true, 0, 8, 0},
        {"mov", A32, 0xe1a0f00e, FLOW_RETURN, false, 0, 0, 0},
        {"stmdb", A32, 0xe920000e, FLOW_ON, false, -12, 12, 0},
        {"ldrb", A32, 0xe4d10001, FLOW_ON, false, 0, 1, 0},
        {"mla", A32, 0xe0203291, FLOW_ON, false, 0, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *row = arena_printf(&arena, "%s %x", rows[i].opcode, rows[i].word);
        uint8_t room[4];
        Slice bytes = store(room, rows[i].word, rows[i].mode);
        Insn insn;
        Access accesses[MOST_ACCESSES] = {0};
        CHECK(row, arm_decode(bytes, ADDRESS | rows[i].mode, &insn));
        CHECK(row, insn.flow == rows[i].flow && !(insn.traits & INSN_CONDITIONAL) == !rows[i].is_conditional);
        CHECK(row, arm_accesses(&insn, room, accesses) == (rows[i].size != 0));
        CHECK(row, accesses->size == rows[i].size && (int32_t)accesses->address.offset == rows[i].offset);
        InsnFacts facts = arm_describer.facts(bytes, ADDRESS | rows[i].mode);
        check_text(row, facts.opcode, rows[i].opcode);
        CHECK(row, facts.flops == rows[i].flops);
    }
}

static unsigned registers_named(char *operands)
{
    static const char *const names[] = {"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7",
                                        "r8", "sb", "sl", "fp", "ip", "sp", "lr"};
    static const char *const numbered[] = {[9] = "r9", "r10", "r11", "r12", "r13", "r14"};
    unsigned set = 0;
    char *rest;
    for (char *word = strtok_r(operands, " ,[]{}!-^", &rest); word; word = strtok_r(NULL, " ,[]{}!-^", &rest))
        for (unsigned i = 0; i < COUNT_OF(names); i++)
            set |= strcmp(word, names[i]) == 0 || (numbered[i] && strcmp(word, numbered[i]) == 0) ? arm_bit(i) : 0;
    return set;
}

/* A register that the readers overlook would be taken for a dead one. */
static void test_registers_against_capstone(void **state)
{
    (void)state;
    enum { TRIES = 40000 };
    size_t compared = 0;
    seed_random(1);
    for (unsigned i = 0; i < TRIES; i++) {
        unsigned mode = i % 2;
        uint32_t word = random_below(1 << 16) << 16 | random_below(1 << 16) | (mode && i % 8 != 1 ? 0xe8000000 : 0);
        if (mode && (word & 0xffd000c0) == 0xfa900080) /* these name their operand twice */
            word = (word & ~0xfU) | (word >> 16 & 0xf);
        uint8_t bytes[4];
        arm_store_word(bytes, word, mode);
        ArmOp op;
        InsnText text;
        if (!(mode ? arm_read_thumb((Slice){bytes, 4}, 0, &op) : arm_read_a32((Slice){bytes, 4}, &op)) ||
            op.is_unusual || op.kind == ARM_IT ||
            !capstone_text(mode ? DIALECT_THUMB : DIALECT_ARM, (Slice){bytes, op.size}, ADDRESS, &text))
            continue;
        const char *row = arena_printf(&arena, "%x: %s %s", op.word, text.mnemonic, text.operands);
        CHECK(row, !(registers_named(text.operands) & ~(unsigned)(op.read | op.written)));
        compared++;
    }
    CHECK("all", compared > TRIES / 3);
}

static void test_branches_against_capstone(void **state)
{
    (void)state;
    static const struct {
        ArmField form;
        unsigned mode;
        uint32_t word;
        int64_t lowest, highest; /* from the PC */
        int64_t step;
    } rows[] = {
        {ARM_FIELD_BRANCH, A32, 0xea000000, -(1 << 25), (1 << 25) - 4, 4},
        {ARM_FIELD_BRANCH, A32, 0xfa000000, -(1 << 25), (1 << 25) - 2, 2}, /* blx */
        {ARM_FIELD_WIDE, THUMB, 0xf0009000, -(1 << 24), (1 << 24) - 2, 2},
        {ARM_FIELD_WIDE, THUMB, 0xf000c000, -(1 << 24), (1 << 24) - 4, 4}, /* blx */
        {ARM_FIELD_WIDE_IF, THUMB, 0xf0408000, -(1 << 20), (1 << 20) - 2, 2},
        {ARM_FIELD_NARROW, THUMB, 0xe000, -2048, 2046, 2},
        {ARM_FIELD_NARROW_IF, THUMB, 0xd100, -256, 254, 2},
        {ARM_FIELD_CBZ, THUMB, 0xb100, 0, 126, 2},
    };
    seed_random(2);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        int64_t step = rows[i].step, steps = (rows[i].highest - rows[i].lowest) / step;
        for (int64_t n = 0; n < 200; n++) {
            int64_t distance = rows[i].lowest + step * (n == 0  ? 0
                                                        : n < 3 ? steps + n - 1
                                                                : random_below((size_t)steps));
            uint64_t target = (uint64_t)(ADDRESS + (rows[i].mode ? 4 : 8) + distance);
            const char *row = arena_printf(&arena, "%x by %" PRId64, rows[i].word, distance);
            uint8_t room[4];
            Slice bytes = store(room, rows[i].word, rows[i].mode);
            bool fits = arm_apply_fixup(room, rows[i].form, ADDRESS, target);
            CHECK(row, fits == (distance <= rows[i].highest));
            if (!fits)
                continue;
            Insn insn;
            InsnText text;
            CHECK(row, arm_decode(bytes, ADDRESS | rows[i].mode, &insn) && insn_reference(&insn) == target);
            CHECK(row, capstone_text(rows[i].mode ? DIALECT_THUMB : DIALECT_ARM, (Slice){room, insn.length}, ADDRESS,
                                     &text));
            CHECK(row, strtoull(strchr(text.operands, '#') + 1, NULL, 0) == target);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_facts),
        cmocka_unit_test(test_registers_against_capstone),
        cmocka_unit_test(test_branches_against_capstone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
