/* x86_test.c: decoding with the memo against decoding afresh, and encodings against the GNU assembler's. */
#include "target/x86/x86.h"
#include "unit.h"

#define BYTES(text)                                                                                                    \
    {                                                                                                                  \
        (const uint8_t *)(text), sizeof(text) - 1                                                                      \
    }

enum { ADDRESS = 0x1000, LONGEST = 15, MEMO_NEEDS = 8 };

static bool is_same(const Insn *left, const Insn *right)
{
    return left->address == right->address && left->reference == right->reference &&
           left->stack_growth == right->stack_growth && left->stack_offset == right->stack_offset &&
           left->traits == right->traits && left->length == right->length && left->flow == right->flow &&
           left->reference_kind == right->reference_kind && left->detail == right->detail &&
           left->reads == right->reads && left->writes == right->writes;
}

/* The memo is passed by when few bytes are left. A small alphabet makes instructions recur with other bytes behind. */
static void test_memo_changes_nothing(void **state)
{
    (void)state;
    static const uint8_t common[] = {0x00, 0x05, 0x0f, 0x24, 0x44, 0x48, 0x66, 0x74, 0x7f,
                                     0x84, 0x8b, 0x8d, 0xb8, 0xc3, 0xe8, 0xe9, 0xeb, 0xff};
    seed_random(1);
    for (uint64_t address = 0; address < 300000; address++) {
        uint8_t bytes[LONGEST];
        for (size_t i = 0; i < LONGEST; i++)
            bytes[i] = (uint8_t)(one_in(8) ? random_below(256) : common[random_below(COUNT_OF(common))]);
        Insn remembered, fresh;
        bool is_short = x86_decode((Slice){bytes, LONGEST}, address, &remembered) && remembered.length < MEMO_NEEDS;
        CHECK("both decode, or neither", x86_decode((Slice){bytes, MEMO_NEEDS - 1}, address, &fresh) == is_short);
        CHECK("they agree", !is_short || is_same(&remembered, &fresh));
    }
}

static void test_flow_and_flags(void **state)
{
    (void)state;
    enum { CARRY = SET_CARRY, ZERO = SET_ZERO, ALL = SET_FLAGS };
    static const struct {
        const char *name;
        Slice bytes;
        uint8_t flow, read, written;
    } rows[] = {
        {"adc %rax, %rbx", BYTES("\x48\x11\xc3"), FLOW_ON, CARRY, ALL},
        {"inc %eax", BYTES("\xff\xc0"), FLOW_ON, 0, ALL & ~CARRY},
        {"shl %cl, %eax", BYTES("\xd3\xe0"), FLOW_ON, 0, 0},
        {"shl $32, %eax", BYTES("\xc1\xe0\x20"), FLOW_ON, 0, 0},
        {"shl $32, %rax", BYTES("\x48\xc1\xe0\x20"), FLOW_ON, 0, ALL},
        {"shld %cl, %eax, %ebx", BYTES("\x0f\xa5\xc3"), FLOW_ON, 0, 0},
        {"pushfq", BYTES("\x9c"), FLOW_ON, ALL, 0},
        {"je .", BYTES("\x74\xfe"), FLOW_BRANCH, ZERO, 0},
        {"jrcxz .", BYTES("\xe3\xfe"), FLOW_BRANCH, 0, 0},
        {"notrack jmp *%rax", BYTES("\x3e\xff\xe0"), FLOW_JUMP_INDIRECT, 0, 0},
        {"ret $16", BYTES("\xc2\x10\x00"), FLOW_RETURN, 0, 0},
        {"syscall", BYTES("\x0f\x05"), FLOW_SYSTEM, SET_R10, SET_R11},
        {"sete %r11b", BYTES("\x41\x0f\x94\xc3"), FLOW_ON, ZERO, SET_R11_LOW},
        {"mov (%r10), %r11d", BYTES("\x45\x8b\x1a"), FLOW_ON, SET_R10, SET_R11},
        {"mov %ax, %r11w", BYTES("\x66\x41\x89\xc3"), FLOW_ON, SET_R11, SET_R11},
        {"cmove %rax, %r10", BYTES("\x4c\x0f\x44\xd0"), FLOW_ON, ZERO | SET_R10, SET_R10},
        {"xor %r11d, %r11d", BYTES("\x45\x31\xdb"), FLOW_ON, 0, ALL | SET_R11},
        {"ud2", BYTES("\x0f\x0b"), FLOW_STOP, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Insn insn;
        CHECK(rows[i].name, x86_decode(rows[i].bytes, ADDRESS, &insn) && insn.length == rows[i].bytes.size);
        CHECK(rows[i].name, insn.flow == rows[i].flow);
        CHECK(rows[i].name, insn.reads == rows[i].read && insn.writes == rows[i].written);
    }
}

static void test_operand_loads(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        Slice branch;
        int stack_excess;
        Slice load;
    } rows[] = {
        {"jmp *%r11", BYTES("\x41\xff\xe3"), 0, BYTES("\x49\x8b\xcb")},
        {"notrack jmp *%rax", BYTES("\x3e\xff\xe0"), 0, BYTES("\x48\x8b\xc8")},
        {"call *8(%r8,%r9,8)", BYTES("\x43\xff\x54\xc8\x08"), 0, BYTES("\x4b\x8b\x4c\xc8\x08")},
        {"call *%fs:16", BYTES("\x64\xff\x14\x25\x10\0\0\0"), 0, BYTES("\x64\x48\x8b\x0c\x25\x10\0\0\0")},
        {"jmp *(%eax)", BYTES("\x67\xff\x20"), 0, BYTES("\x67\x48\x8b\x08")},
        {"jmp *(%rsp)", BYTES("\xff\x24\x24"), 128, BYTES("\x48\x8b\x8c\x24\x80\0\0\0")},
        {"jmp *8(%rsp,%rax,8)", BYTES("\xff\x64\xc4\x08"), 128, BYTES("\x48\x8b\x8c\xc4\x88\0\0\0")},
        {"jmp *(%r12)", BYTES("\x41\xff\x24\x24"), 128, BYTES("\x49\x8b\x0c\x24")},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Insn insn;
        Code code = {.bytes.arena = &arena};
        CHECK(rows[i].name, x86_decode(rows[i].branch, ADDRESS, &insn));
        x86_put_operand_load(&code, RCX, &insn, rows[i].branch.data, rows[i].stack_excess);
        CHECK(rows[i].name, code.bytes.size == rows[i].load.size);
        CHECK(rows[i].name, memcmp(code.bytes.data, rows[i].load.data, code.bytes.size) == 0);
    }
}

static void test_padding_does_nothing(void **state)
{
    (void)state;
    for (size_t size = 1; size < 40; size++) {
        Code code = {.bytes.arena = &arena};
        x86_put_padding(&code, size);
        CHECK("its size", code.bytes.size == size);
        Insn insn;
        for (size_t at = 0; at < size; at += insn.length)
            CHECK("no-ops",
                  x86_decode((Slice){code.bytes.data + at, size - at}, ADDRESS, &insn) && (insn.traits & INSN_NO_OP));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_memo_changes_nothing),
        cmocka_unit_test(test_flow_and_flags),
        cmocka_unit_test(test_operand_loads),
        cmocka_unit_test(test_padding_does_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
