// what: a threaded interpreter whose handlers pass the carry flag, r10 and r11 on to one that reads them
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include "case.h"

long interpret(long x);

ASSEMBLY(".macro next; lea 8(%rsi), %rsi; jmp *(%rsi); .endm\n"
         ".pushsection .data.rel.ro, \"aw\"\n"
         ".Lprogram:\n"
         ".popsection\n"
         ".macro handler; 1: .pushsection .data.rel.ro; .quad 1b; .popsection; .endm\n"

         "fn interpret\n"
         "    .cfi_startproc\n"
         "    lea .Lprogram(%rip), %rsi\n"
         "    jmp *(%rsi)\n"
         "handler\n"
         "    mov %rdi, %r10\n"
         "    lea 1(%rdi), %r11\n"
         "    bt $0, %edi\n"
         "    next\n"
         ".rept 20\n"
         "handler\n"
         "    next\n"
         ".endr\n"
         "handler\n"
         "    mov %r10, %rax\n"
         "    adc %r11, %rax\n"
         "    ret\n"
         "    .cfi_endproc\n");

int main(void)
{
    for (long x = 100; x < 110; x++)
        CHECK(interpret(x) == 2 * x + 1 + x % 2);
    puts("state kept");
    return 0;
}
