/* describe_test.c: facts about x86-64 instructions. The bytes are the GNU assembler's, and the texts objdump's. */
#include "target/x86/describe.h"
#include "unit.h"

#define BYTES(text)                                                                                                    \
    {                                                                                                                  \
        (const uint8_t *)(text), sizeof(text) - 1                                                                      \
    }

enum { LOADS = 1, STORES = 2 };

static void test_facts_and_text(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        Slice bytes;
        InlayClass kind;
        unsigned width, flops, memory;
    } rows[] = {
        {"nopl   (%rax,%rax,1)", BYTES("\x0f\x1f\x04\x00"), INLAY_NO_OP, 0, 0, 0},
        {"endbr64", BYTES("\xf3\x0f\x1e\xfa"), INLAY_NO_OP, 0, 0, 0},
        {"prefetcht0 (%rax)", BYTES("\x0f\x18\x08"), INLAY_OTHER, 0, 0, 0},
        {"cpuid", BYTES("\x0f\xa2"), INLAY_OTHER, 0, 0, 0},
        {"syscall", BYTES("\x0f\x05"), INLAY_SYSTEM_CALL, 0, 0, 0},
        {"jmp    *(%rax)", BYTES("\xff\x20"), INLAY_JUMP, 0, 0, LOADS},
        {"jae    0x20", BYTES("\x73\x1e"), INLAY_BRANCH, 0, 0, 0},
        {"call   *%rax", BYTES("\xff\xd0"), INLAY_CALL, 0, 0, STORES},
        {"ret", BYTES("\xc3"), INLAY_RETURN, 0, 0, LOADS},
        {"push   0x8(%rax)", BYTES("\xff\x70\x08"), INLAY_MOVE, 0, 0, LOADS | STORES},
        {"movzwl -0x8(%rbp),%eax", BYTES("\x0f\xb7\x45\xf8"), INLAY_MOVE, 0, 0, LOADS},
        {"movabs $0x123456789,%rax", BYTES("\x48\xb8\x89\x67\x45\x23\x01\x00\x00\x00"), INLAY_MOVE, 0, 0, 0},
        {"cmovg  %eax,%ebx", BYTES("\x0f\x4f\xd8"), INLAY_MOVE, 0, 0, 0},
        {"xchg   %eax,%ebx", BYTES("\x93"), INLAY_MOVE, 0, 0, 0},
        {"xchg   %eax,(%rbx)", BYTES("\x87\x03"), INLAY_ATOMIC, 0, 0, LOADS | STORES},
        {"lock subl $0x1,(%rdi)", BYTES("\xf0\x83\x2f\x01"), INLAY_ATOMIC, 0, 0, LOADS | STORES},
        {"rep movsq %ds:(%rsi),%es:(%rdi)", BYTES("\xf3\x48\xa5"), INLAY_STRING, 0, 0, LOADS | STORES},
        {"repnz scas %es:(%rdi),%al", BYTES("\xf2\xae"), INLAY_STRING, 0, 0, LOADS},
        {"lea    0x8(,%rax,4),%rax", BYTES("\x48\x8d\x04\x85\x08\x00\x00\x00"), INLAY_INTEGER, 0, 0, 0},
        {"addq   $0xffffffffffffffff,%fs:0x28", BYTES("\x64\x48\x83\x04\x25\x28\x00\x00\x00\xff"), INLAY_INTEGER, 0, 0,
         LOADS | STORES},
        {"sarl   %cl,(%rax)", BYTES("\xd3\x38"), INLAY_INTEGER, 0, 0, LOADS | STORES},
        {"popcnt %eax,%eax", BYTES("\xf3\x0f\xb8\xc0"), INLAY_INTEGER, 0, 0, 0},
        {"crc32b (%rax),%eax", BYTES("\xf2\x0f\x38\xf0\x00"), INLAY_INTEGER, 0, 0, LOADS},
        {"paddw  %mm1,%mm0", BYTES("\x0f\xfd\xc1"), INLAY_INTEGER, 64, 0, 0},
        {"pminsd %xmm1,%xmm0", BYTES("\x66\x0f\x38\x39\xc1"), INLAY_INTEGER, 128, 0, 0},
        {"pclmulhqlqdq %xmm1,%xmm0", BYTES("\x66\x0f\x3a\x44\xc1\x01"), INLAY_INTEGER, 128, 0, 0},
        {"vpcmpltub %zmm1,%zmm0,%k1", BYTES("\x62\xf3\x7d\x48\x3e\xc9\x01"), INLAY_INTEGER, 512, 0, 0},
        {"movq   %rax,%xmm0", BYTES("\x66\x48\x0f\x6e\xc0"), INLAY_MOVE, 0, 0, 0},
        {"movss  %xmm0,(%rax)", BYTES("\xf3\x0f\x11\x00"), INLAY_MOVE, 0, 0, STORES},
        {"vbroadcastsd (%rax),%ymm0", BYTES("\xc4\xe2\x7d\x19\x00"), INLAY_MOVE, 256, 0, LOADS},
        {"vgatherdps %ymm2,(%rax,%ymm1,4),%ymm0", BYTES("\xc4\xe2\x6d\x92\x04\x88"), INLAY_MOVE, 256, 0, LOADS},
        {"cvtsi2sdq (%rax),%xmm0", BYTES("\xf2\x48\x0f\x2a\x00"), INLAY_FLOAT, 0, 0, LOADS},
        {"vcvtpd2psy (%rax),%xmm0", BYTES("\xc5\xfd\x5a\x00"), INLAY_FLOAT, 128, 0, LOADS},
        {"cmpltsd %xmm1,%xmm0", BYTES("\xf2\x0f\xc2\xc1\x01"), INLAY_FLOAT, 0, 0, 0},
        {"vaddss %xmm2,%xmm1,%xmm0", BYTES("\xc5\xf2\x58\xc2"), INLAY_FLOAT, 0, 1, 0},
        {"haddpd %xmm1,%xmm0", BYTES("\x66\x0f\x7c\xc1"), INLAY_FLOAT, 128, 2, 0},
        {"dpps   $0xff,%xmm1,%xmm0", BYTES("\x66\x0f\x3a\x40\xc1\xff"), INLAY_FLOAT, 128, 8, 0},
        {"vfmaddsub213pd %ymm2,%ymm1,%ymm0", BYTES("\xc4\xe2\xf5\xa6\xc2"), INLAY_FLOAT, 256, 8, 0},
        {"vfmadd231ps (%rax){1to16},%zmm1,%zmm0{%k1}{z}", BYTES("\x62\xf2\x75\xd9\xb8\x00"), INLAY_FLOAT, 512, 32,
         LOADS},
        {"vsqrtpd {rz-sae},%zmm1,%zmm0", BYTES("\x62\xf1\xfd\x78\x51\xc1"), INLAY_FLOAT, 512, 8, 0},
        {"vgetmantpd $0x1,{sae},%zmm1,%zmm0", BYTES("\x62\xf3\xfd\x18\x26\xc1\x01"), INLAY_FLOAT, 512, 0, 0},
        {"vmulph %zmm2,%zmm1,%zmm0", BYTES("\x62\xf5\x74\x48\x59\xc2"), INLAY_FLOAT, 512, 32, 0},
        {"blendvps %xmm0,%xmm2,%xmm1", BYTES("\x66\x0f\x38\x14\xca"), INLAY_MOVE, 128, 0, 0},
        {"enter  $0x20,$0x0", BYTES("\xc8\x20\x00\x00"), INLAY_MOVE, 0, 0, STORES},
        {"fldt   (%rax)", BYTES("\xdb\x28"), INLAY_MOVE, 0, 0, LOADS},
        {"fsubrp %st,%st(1)", BYTES("\xde\xe9"), INLAY_FLOAT, 0, 1, 0},
        {"fidivl (%rax)", BYTES("\xda\x30"), INLAY_FLOAT, 0, 1, LOADS},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *text = rows[i].text;
        InsnFacts facts = x86_describer.facts(rows[i].bytes, 0);
        check_text(text, x86_describer.disassemble(&arena, rows[i].bytes, 0), text);
        CHECK(text, facts.kind == rows[i].kind);
        CHECK(text, facts.vector_width == rows[i].width && facts.flops == rows[i].flops);
        CHECK(text, (facts.loads ? LOADS : 0U) + (facts.stores ? STORES : 0U) == rows[i].memory);
    }
}

/* Data that is taken for code can be any instruction at all. */
static void test_random_bytes(void **state)
{
    (void)state;
    static const uint8_t escapes[] = {0x0f, 0x62, 0xc4, 0xc5, 0x66, 0xf3, 0x8f};
    const char *row = seed_random(1);
    for (int round = 0; round < 200000; round++) {
        uint8_t bytes[15];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = i == 0 && one_in(2) ? escapes[random_below(COUNT_OF(escapes))] : (uint8_t)random_below(256);
        Insn insn;
        if (!x86_decode((Slice){bytes, sizeof bytes}, 0, &insn))
            continue;
        InsnFacts facts = x86_describer.facts((Slice){bytes, insn.length}, 0);
        const char *text = x86_describer.disassemble(&arena, (Slice){bytes, insn.length}, 0);
        CHECK(row, *facts.opcode && memchr(facts.opcode, 0, OPCODE_SIZE) && strstr(text, facts.opcode));
        CHECK(text, (facts.kind == INLAY_BRANCH) == (insn.flow == FLOW_BRANCH));
        CHECK(text, !facts.flops || facts.kind == INLAY_FLOAT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_facts_and_text),
        cmocka_unit_test(test_random_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
