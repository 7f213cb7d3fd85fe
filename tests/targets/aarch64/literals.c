// what: constants among the code in every size, addresses from adr and adrp, and data after a call
// build: gcc -O2 {src} -o {out}
#include "../../cases/case.h"

long integers(void), page_and_offset(int), after_call(void), own_address(void);
double vectors(void);
long variable = 77;

ASSEMBLY("fn integers\n"
         "    prfm pldl1keep, 1f\n"
         "    ldr w0, 1f\n"
         "    ldrsw x1, 1f\n"
         "    ldr x2, 2f\n"
         "    ldr xzr, 2f\n"
         "    add x0, x0, x1\n"
         "    add x0, x0, x2\n"
         "    ret\n"
         "    .balign 8\n"
         "2:  .quad 0xd65f03c014000000\n" /* as code: b .; ret */
         "1:  .word -2\n"
         "fn vectors\n"
         "    ldr s0, 1f\n"
         "    ldr d1, 2f\n"
         "    ldr q2, 3f\n"
         "    fcvt d0, s0\n"
         "    faddp d2, v2.2d\n"
         "    fadd d0, d0, d1\n"
         "    fadd d0, d0, d2\n"
         "    ret\n"
         "    .balign 16\n"
         "3:  .double 100, 1000\n"
         "2:  .double 10\n"
         "1:  .float 1\n"
         "fn page_and_offset\n"
         "    adrp x1, variable\n"
         "    cbz w0, 1f\n"
         "    ldr x0, [x1, :lo12:variable]\n"
         "    ret\n"
         "1:  add x0, x1, :lo12:variable\n"
         "    ret\n"
         "fn after_call\n"
         "    mov x1, x30\n"
         "    bl take_word\n"
         "    .word 1234\n"
         "    ret x1\n"
         "take_word:\n"
         "    ldr w0, [x30], 4\n"
         "    ret\n"
         "fn own_address\n"
         "    stp x29, x30, [sp, -16]!\n"
         "    bl 1f\n"
         "1:  adr x0, 1b\n"
         "    sub x0, x0, x30\n"
         "    adr x1, own_address\n"
         "    add x0, x0, x1\n"
         "    ldp x29, x30, [sp], 16\n"
         "    ret\n");

int main(void)
{
    CHECK((unsigned long)integers() == 0xd65f03c014000000UL + 0xfffffffeUL - 2);
    CHECK(vectors() == 1111);
    CHECK(page_and_offset(1) == 77 && page_and_offset(0) == (long)&variable);
    CHECK(after_call() == 1234);
    CHECK(own_address() == (long)own_address);
    puts("ok");
    return 0;
}
