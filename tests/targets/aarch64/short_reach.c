// what: branches at the limit of their reach, over code that grows when counted, and more counters than one base reaches
// build: gcc -O2 {src} -o {out}
#include "../../cases/case.h"

long over_tests(long), over_much(long);

ASSEMBLY("fn over_tests\n"
         "    .cfi_startproc\n"
         "    mov x1, 0\n"
         "1:  tbnz x0, 63, 3f\n"
         "    .rept 4090\n"
         "    tbz x0, 0, 2f\n"
         "    add x1, x1, 1\n"
         "2:\n"
         "    .endr\n"
         "    sub x0, x0, 1\n"
         "    tbz x0, 62, 1b\n"
         "3:  mov x0, x1\n"
         "    ret\n"
         "    .cfi_endproc\n"
         "fn over_much\n"
         "    .cfi_startproc\n"
         "    cmp x0, 1\n"
         "    b.eq 1f\n"
         "    cbz x0, 1f\n"
         "    ret\n"
         "    .rept 65500\n"
         "    adr x2, 1f\n"
         "    adr x3, 1f\n"
         "    add x0, x0, x2\n"
         "    add x0, x0, x3\n"
         "    .endr\n"
         "1:  add x0, x0, 10\n"
         "    ret\n"
         "    .cfi_endproc\n");

int main(void)
{
    CHECK(over_tests(3) == 2L * 4090 && over_tests(-1) == 0);
    CHECK(over_much(0) == 10 && over_much(1) == 11 && over_much(2) == 2);
    puts("ok");
    return 0;
}
