// what: IT blocks and ARM conditions on calls, returns, jumps, literals and system calls, with flags set in their midst
// build: gcc -O2 -s {src} -o {out}
#include "arm.h"

#define DECLARE(mode)                                                                                                  \
    int mode##_changes_flags(int), mode##_keeps_flags(int), mode##_returns(int), mode##_calls(int, int (*)(int)),      \
        mode##_jumps(int, int (*)(int)), mode##_loads(int), mode##_asks_kernel(int), mode##_carries(int)

DECLARE(thumb);
DECLARE(arm);
int after_literal(int);

/* The assembler leaves the IT instructions out of ARM code. */
#define FUNCTIONS(mode)                                                                                                \
    mode " " mode "_changes_flags\n"                                                                                   \
         "    cmp r0, #1\n"                                                                                            \
         "    mov r0, #0\n"                                                                                            \
         "    ittee eq\n"                                                                                              \
         "    addeq r0, #1\n"                                                                                          \
         "    cmpeq r0, #5\n"                                                                                          \
         "    addne r0, #2\n"                                                                                          \
         "    addne r0, #4\n"                                                                                          \
         "    bx lr\n" mode " " mode "_keeps_flags\n"                                                                  \
         "    cmp r0, #0\n"                                                                                            \
         "    itte eq\n"                                                                                               \
         "    addeq r0, #7\n"                                                                                          \
         "    lsleq r0, r0, #1\n"                                                                                      \
         "    movne r0, #0\n"                                                                                          \
         "    beq 1f\n"                                                                                                \
         "    add r0, #100\n"                                                                                          \
         "1:  it eq\n"                                                                                                 \
         "    addeq r0, #1\n"                                                                                          \
         "    bx lr\n" mode " " mode "_returns\n"                                                                      \
         "    cmp r0, #0\n"                                                                                            \
         "    it eq\n"                                                                                                 \
         "    bxeq lr\n"                                                                                               \
         "    push {r4, lr}\n"                                                                                         \
         "    mov r4, #0\n"                                                                                            \
         "1:  add r4, r0\n"                                                                                            \
         "    subs r0, #1\n"                                                                                           \
         "    itt eq\n"                                                                                                \
         "    moveq r0, r4\n"                                                                                          \
         "    popeq {r4, pc}\n"                                                                                        \
         "    b 1b\n" mode " " mode "_calls\n"                                                                         \
         "    push {r4, r5, r6, lr}\n"                                                                                 \
         "    mov r4, r0\n"                                                                                            \
         "    mov r5, r1\n"                                                                                            \
         "    tst r4, #1\n"                                                                                            \
         "    it ne\n"                                                                                                 \
         "    blne " mode "_returns\n"                                                                                 \
         "    tst r4, #2\n"                                                                                            \
         "    itt ne\n"                                                                                                \
         "    addne r0, #1\n"                                                                                          \
         "    blxne r5\n"                                                                                              \
         "    pop {r4, r5, r6, pc}\n" mode " " mode "_jumps\n"                                                         \
         "    cmp r0, #2\n"                                                                                            \
         "    it lo\n"                                                                                                 \
         "    bxlo r1\n"                                                                                               \
         "    itt eq\n"                                                                                                \
         "    moveq r0, #4\n"                                                                                          \
         "    beq " mode "_returns\n"                                                                                  \
         "    bx lr\n" mode " " mode "_loads\n"                                                                        \
         "    cmp r0, #0\n"                                                                                            \
         "    itete eq\n"                                                                                              \
         "    ldreq r0, 1f\n"                                                                                          \
         "    adrne r0, 2f\n"                                                                                          \
         "    addeq r0, #1\n"                                                                                          \
         "    ldrne r0, [r0]\n"                                                                                        \
         "    bx lr\n"                                                                                                 \
         "    .p2align 2\n"                                                                                            \
         "1:  .word 0x12345678\n"                                                                                      \
         "2:  .word 77\n" mode " " mode "_asks_kernel\n"                                                               \
         "    push {r7, lr}\n"                                                                                         \
         "    mov r7, #158\n" /* sched_yield */                                                                        \
         "    cmp r0, #1\n"                                                                                            \
         "    itte eq\n"                                                                                               \
         "    svceq #0\n"                                                                                              \
         "    addeq r0, #10\n"                                                                                         \
         "    movne r0, #20\n"                                                                                         \
         "    pop {r7, pc}\n" mode " " mode "_carries\n"                                                               \
         "    push {r4-r11, lr}\n" /* the flags, and every register, are live all through a loop */                    \
         "    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14; mov r\\n, #\\n; .endr\n"                              \
         "    cmp r0, r0\n"                                                                                            \
         "1:  adcs r1, r1, r1\n"                                                                                       \
         "    bmi 2f\n"                                                                                                \
         "    adc r2, r2, #0\n"                                                                                        \
         "2:  sub r0, r0, #1\n"                                                                                        \
         "    teq r0, #0\n"                                                                                            \
         "    bne 1b\n"                                                                                                \
         "    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14; add r0, r\\n; .endr\n"                                \
         "    pop {r4-r11, pc}\n"

/* The literal's upper half reads as an IT instruction, and only a pointer leads to the function after it. */
ARM_ASSEMBLY(FUNCTIONS("thumb") FUNCTIONS("arm") "thumb never_returns\n"
                                                 "    push {r4, lr}\n"
                                                 "    vldr s0, 1f\n"
                                                 "    bl thumb_returns\n"
                                                 "    .p2align 2\n"
                                                 "1:  .word 0xbf880000\n"
                                                 "thumb after_literal\n"
                                                 "    adds r0, #1\n"
                                                 "    bx lr\n");

OPAQUE static int doubled(int x)
{
    return 2 * x;
}

#define CHECK_ALL(mode)                                                                                                \
    CHECK(mode##_changes_flags(1) == 7 && mode##_changes_flags(2) == 6);                                               \
    CHECK(mode##_keeps_flags(0) == 15 && mode##_keeps_flags(3) == 100);                                                \
    CHECK(mode##_returns(0) == 0 && mode##_returns(4) == 10);                                                          \
    CHECK(mode##_calls(4, doubled) == 4 && mode##_calls(5, doubled) == 15);                                            \
    CHECK(mode##_calls(2, doubled) == 6 && mode##_calls(3, doubled) == 14);                                            \
    CHECK(mode##_jumps(1, doubled) == 2 && mode##_jumps(2, doubled) == 10 && mode##_jumps(3, doubled) == 3);           \
    CHECK(mode##_loads(0) == 0x12345679 && mode##_loads(1) == 77);                                                     \
    CHECK(mode##_asks_kernel(1) == 10 && mode##_asks_kernel(2) == 20)

int main(void)
{
    int (*volatile pointer)(int) = after_literal;
    CHECK_ALL(thumb);
    CHECK_ALL(arm);
    CHECK(pointer(1) == 2);
    printf("%x %x\n", thumb_carries(100), arm_carries(100));
    return 0;
}
