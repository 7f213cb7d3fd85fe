// what: TBB, TBH and the other switches of both encodings, unchecked indices, and jumps into unrolled loops
// build: gcc -O2 -s {src} -o {out}
#include "arm.h"

int by_bytes(int), by_halves(int), by_other_table(int, const unsigned char *), by_branches(int), past_the_bound(int),
    thumb_unrolled(int), arm_unrolled(int), keeps_entry(int);

ARM_ASSEMBLY("thumb by_bytes\n"
             "    tbb [pc, r0]\n" /* nothing says where the table ends */
             "0:  .byte (1f - 0b) / 2, (2f - 0b) / 2, (3f - 0b) / 2\n"
             "    .p2align 1\n"
             "1:  adds r0, #10\n"
             "2:  adds r0, #10\n"
             "3:  bx lr\n"
             "thumb by_halves\n"
             "    cmp r0, #2\n"
             "    bhi 1f\n"
             "    tbh [pc, r0, lsl #1]\n"
             "0:  .hword (2f - 0b) / 2, (1f - 0b) / 2, (3f - 0b) / 2\n"
             "1:  it hi\n" /* the flags are still those of the comparison */
             "    movhi r0, #50\n"
             "    bx lr\n"
             "2:  .rept 300; adds r0, #1; .endr\n"
             "3:  bx lr\n"
             "thumb by_other_table\n"
             "    tbb [r1, r0]\n"
             "    adds r0, #1\n"
             "    adds r0, #2\n"
             "    bx lr\n"
             "arm by_branches\n"
             "    cmp r0, #2\n"
             "    addls pc, pc, r0, lsl #2\n"
             "    b 3f\n"
             "    b 1f\n"
             "    b 2f\n"
             "    add r0, r0, #1\n"
             "1:  add r0, r0, #5\n"
             "2:  add r0, r0, #5\n"
             "3:  bx lr\n"
             "thumb past_the_bound\n"
             "    cmp r0, #1\n"
             "    bhi 4f\n"
             "5:  tbb [pc, r0]\n"
             "0:  .byte (1f - 0b) / 2, (2f - 0b) / 2, (3f - 0b) / 2, 0\n"
             "1:  adds r0, #1\n"
             "2:  adds r0, #2\n"
             "3:  bx lr\n"
             "4:  b 5b\n"
             "thumb thumb_unrolled\n"
             "    adr r2, 1f\n"
             "    add r2, r2, r0, lsl #3\n"
             "    movs r0, #0\n"
             "    mov pc, r2\n"
             "    .p2align 2\n"
             "1:  .rept 4; cmp r0, #2; ite lo; addlo r0, #1; addhs r0, #10; .endr\n"
             "    bx lr\n"
             "arm arm_unrolled\n"
             "    lsl r1, r0, #3\n"
             "    mov r0, #0\n"
             "    add pc, pc, r1\n"
             "    nop\n"
             "    .rept 4; add r0, r0, #1; add r0, r0, r0; .endr\n"
             "    bx lr\n"
             "thumb keeps_entry\n" /* its cases use the registers of the jump */
             "    and r0, r0, #1\n"
             "    adr r2, 0f\n"
             "    ldr r0, [r2, r0, lsl #2]\n"
             "    add r2, r0\n"
             "    bx r2\n"
             "    .p2align 2\n"
             "0:  .word 1f + 1 - 0b, 2f + 1 - 0b\n"
             "1:  adds r0, #100\n"
             "2:  adr r1, 0b\n"
             "    subs r2, r1\n"
             "    add r0, r2\n"
             "    bx lr\n");

#define SWITCH(x)                                                                                                      \
    switch (x) {                                                                                                       \
    case 0:                                                                                                            \
        return y + 1;                                                                                                  \
    case 1:                                                                                                            \
        return y * 3;                                                                                                  \
    case 2:                                                                                                            \
        return y - 7;                                                                                                  \
    case 3:                                                                                                            \
        return y << 4;                                                                                                 \
    case 4:                                                                                                            \
        return y * y;                                                                                                  \
    default:                                                                                                           \
        return -y;                                                                                                     \
    }

IN_THUMB static int thumb_switch(int x, int y){SWITCH(x)}

IN_ARM static int arm_switch(int x, int y)
{
    SWITCH(x)
}

int main(void)
{
    static const unsigned char table[] = {2, 0, 1};
    static const int switched[] = {6, 15, -2, 80, 25, -5};
    CHECK(by_bytes(0) == 20 && by_bytes(1) == 11 && by_bytes(2) == 2);
    CHECK(by_halves(0) == 300 && by_halves(1) == 1 && by_halves(2) == 2 && by_halves(3) == 50);
    CHECK(by_other_table(0, table) == 0 && by_other_table(1, table) == 4 && by_other_table(2, table) == 4);
    CHECK(by_branches(0) == 10 && by_branches(1) == 6 && by_branches(2) == 13 && by_branches(3) == 3);
    CHECK(past_the_bound(0) == 3 && past_the_bound(1) == 3 && past_the_bound(2) == 2);
    CHECK(thumb_unrolled(0) == 22 && thumb_unrolled(2) == 2 && thumb_unrolled(4) == 0);
    CHECK(arm_unrolled(0) == 30 && arm_unrolled(3) == 2 && arm_unrolled(4) == 0);
    CHECK(keeps_entry(0) == 118 && keeps_entry(1) == 22);
    for (int i = 0; i < 6; i++)
        CHECK(thumb_switch(i, 5) == switched[i] && arm_switch(i, 5) == switched[i]);
    puts("ok");
    return 0;
}
