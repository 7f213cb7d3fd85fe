// what: literals of every size, before and after their loads and at both alignments, and other readers of the PC
// build: gcc -O2 {src} -o {out}
#include "arm.h"

#include <stdint.h>

#define DECLARE(mode)                                                                                                  \
    int mode##_small(void), mode##_busy(void);                                                                         \
    int64_t mode##_pair(void);                                                                                         \
    double mode##_floats(void);                                                                                        \
    uintptr_t mode##_own_address(void), mode##_sum(int)

DECLARE(thumb);
DECLARE(arm);
int arm_indexed(int);

#define FUNCTIONS(mode)                                                                                                \
    "   .p2align 2\n"                                                                                                  \
    "0: .word 0x8182f384, 0\n" mode " " mode "_small\n"                                                                \
    "    ldrb r0, 0b + 1\n"                                                                                            \
    "    ldrsb r1, 0b\n"                                                                                               \
    "    add r0, r1\n"                                                                                                 \
    "    ldrsh r1, 0b + 2\n"                                                                                           \
    "    add r0, r1\n"                                                                                                 \
    "    pld 0b\n"                                                                                                     \
    "    ldrh r1, 1f\n"                                                                                                \
    "    add r0, r1\n"                                                                                                 \
    "    bx lr\n"                                                                                                      \
    "1:  .hword 0x9000\n" mode " " mode "_pair\n"                                                                      \
    "    ldrd r0, r1, 1f\n"                                                                                            \
    "    bx lr\n"                                                                                                      \
    "    .p2align 3\n"                                                                                                 \
    "1:  .quad 0x1122334455667788\n" mode " " mode "_floats\n"                                                         \
    "    vldr d0, 1f\n"                                                                                                \
    "    mov r1, r0\n"                                                                                                 \
    "    vldr s2, 2f\n"                                                                                                \
    "    vcvt.f64.f32 d1, s2\n"                                                                                        \
    "    vadd.f64 d0, d0, d1\n"                                                                                        \
    "    bx lr\n"                                                                                                      \
    "    .p2align 3\n"                                                                                                 \
    "1:  .double 1.25\n"                                                                                               \
    "2:  .float -4\n" mode " " mode "_own_address\n"                                                                   \
    "    mov r0, pc\n"                                                                                                 \
    "    bx lr\n" mode " " mode "_sum\n"                                                                               \
    "    add r0, pc\n"                                                                                                 \
    "    bx lr\n" mode " " mode "_busy\n" /* no register is free to hold the PC */                                     \
    "    push {r4-r11, lr}\n"                                                                                          \
    "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14; mov r\\n, #\\n; .endr\n"                                \
    "    neg r0, r1\n"                                                                                                 \
    "    .p2align 2\n"                                                                                                 \
    "1:  add r0, pc\n"                                                                                                 \
    "    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14; add r0, r\\n; .endr\n"                                     \
    "    adr r1, 1b\n"                                                                                                 \
    "    sub r0, r1\n"                                                                                                 \
    "    pop {r4-r11, pc}\n"

ARM_ASSEMBLY(FUNCTIONS("thumb") FUNCTIONS("arm") "arm arm_indexed\n"
                                                 "    ldr r0, [pc, r0, lsl #2]\n"
                                                 "    bx lr\n"
                                                 "    .word 11, 22\n");

/* The PC reads as two instructions ahead. */
#define CHECK_ALL(mode, ahead)                                                                                         \
    CHECK(mode##_small() == 0xf3 + (int8_t)0x84 + (int16_t)0x8182 + 0x9000);                                           \
    CHECK(mode##_pair() == 0x1122334455667788 && mode##_floats() == -2.75);                                            \
    CHECK(mode##_own_address() == ((uintptr_t)mode##_own_address & ~1U) + (ahead));                                    \
    CHECK(mode##_sum(5) == ((uintptr_t)mode##_sum & ~1U) + (ahead) + 5 && mode##_busy() == (ahead) + 91)

int main(void)
{
    CHECK_ALL(thumb, 4);
    CHECK_ALL(arm, 8);
    CHECK(arm_indexed(0) == 11 && arm_indexed(1) == 22);
    puts("ok");
    return 0;
}
