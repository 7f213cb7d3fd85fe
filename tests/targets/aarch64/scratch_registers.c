// what: every register and the flags stay live through loops, calls, returns and computed jumps
// build: gcc -O2 {src} -o {out}
#include "../../cases/case.h"

long all_live(long), own_convention(long), computed(long);

ASSEMBLY(".macro each operation\n"
         "    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18\n"
         "    \\operation \\n\n"
         "    .endr\n"
         ".endm\n"
         ".macro fill n; mov x\\n, \\n; .endm\n"
         ".macro gather n; add x0, x0, x\\n; .endm\n"
         "fn all_live\n"
         "    .cfi_startproc\n"
         "    stp x29, x30, [sp, -16]!\n"
         "    each fill\n"
         "1:  subs x0, x0, 1\n"
         "    tbz x0, 0, 2f\n"
         "    bl step\n"
         "2:  ldr d0, 3f\n"
         "    b.ne 1b\n"
         "    each gather\n"
         "    ldp x29, x30, [sp], 16\n"
         "    ret\n"
         "    .cfi_endproc\n"
         "3:  .double 1\n"
         "step:\n"
         "    .cfi_startproc\n"
         "    tbz x0, 1, 1f\n"
         "    add x1, x1, 1\n"
         "1:  ret\n"
         "    .cfi_endproc\n"
         "fn own_convention\n"
         "    .cfi_startproc\n"
         "    stp x29, x30, [sp, -16]!\n"
         "    mov x16, x0\n"
         "    bl pass_on\n"
         "    mov x0, x17\n"
         "    ldp x29, x30, [sp], 16\n"
         "    ret\n"
         "    .cfi_endproc\n"
         "pass_on:\n"
         "    .cfi_startproc\n"
         "    cbz x0, twice\n"
         "    b twice\n"
         "    .cfi_endproc\n"
         "twice:\n"
         "    .cfi_startproc\n"
         "    add x17, x16, x16\n"
         "    cbz x0, 1f\n"
         "    nop\n"
         "1:  ret\n"
         "    .cfi_endproc\n"
         "fn computed\n"
         "    .cfi_startproc\n"
         "    adr x1, 1f\n"
         "    sub x1, x1, x0, lsl 2\n"
         "    mov x0, 0\n"
         "    br x1\n"
         "    .rept 4\n"
         "    add x0, x0, 10\n"
         "    .endr\n"
         "1:  tbz x0, 1, 2f\n"
         "    add x0, x0, 1\n"
         "2:  ret\n"
         "    .cfi_endproc\n");

int main(void)
{
    CHECK(all_live(100) == 18 * 19 / 2 + 25);
    CHECK(own_convention(21) == 42 && own_convention(0) == 0);
    for (long i = 0; i <= 4; i++)
        CHECK(computed(i) == 10 * i + i % 2);
    puts("ok");
    return 0;
}
