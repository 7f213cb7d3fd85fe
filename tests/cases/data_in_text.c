// what: constants, a string and a jump table stored between instructions in .text
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

unsigned constant(long index);
const char *inline_string(void);
int pick(long index);

ASSEMBLY("# The table lies inside the symbol and its unwind range, and decodes as a prologue and branches.\n"
         "fn constant\n"
         "    .cfi_startproc\n"
         "    lea 1f(%rip), %rax\n"
         "    mov (%rax,%rdi,4), %eax\n"
         "    ret\n"
         "    .p2align 4\n"
         "1:  .long 0xe5894855, 0x000000e8, 0xc3f87400, 0xb848feeb\n"
         "    .cfi_endproc\n"
         "    .size constant, . - constant\n"

         "# The callee takes its argument from the return address and resumes past it.\n"
         "fn inline_string\n"
         "    call 1f\n"
         "    .asciz \"kept in the code\"\n"
         "    ret\n"
         "1:  mov (%rsp), %rax\n"
         "2:  mov (%rsp), %rdx\n"
         "    incq (%rsp)\n"
         "    cmpb $0, (%rdx)\n"
         "    jne 2b\n"
         "    ret\n"

         "fn pick\n"
         "    lea 1f(%rip), %rdx\n"
         "    movzbl (%rdx,%rdi), %eax\n"
         "    add %rdx, %rax\n"
         "    jmp *%rax\n"
         "1:  .byte 2f - 1b, 3f - 1b, 4f - 1b\n"
         "2:  mov $10, %eax\n"
         "    ret\n"
         "3:  mov $20, %eax\n"
         "    ret\n"
         "4:  mov $30, %eax\n"
         "    ret\n");

int main(void)
{
    static const unsigned want[] = {0xe5894855, 0x000000e8, 0xc3f87400, 0xb848feeb};
    for (int i = 0; i < 4; i++)
        CHECK(constant(i) == want[i]);
    for (int i = 0; i < 3; i++)
        CHECK(pick(i) == 10 * (i + 1));
    CHECK(strcmp(inline_string(), "kept in the code") == 0);
    printf("tables intact\n%s\n", inline_string());
    return 0;
}
