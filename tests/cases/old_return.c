// what: the address that a return has popped is read again, from below the stack pointer
// build: gcc -O2 {src} -o {out}
// needs: process
// ends: exit 0
#include "case.h"

long by_offset(void), by_pop(void), after_pointer(void);

__asm__(".text\n"
        "nothing: ret\n"
        "by_offset:\n"
        "    call nothing\n"
        "1:  lea 1b(%rip), %rax\n"
        "    sub -8(%rsp), %rax\n"
        "    ret\n"
        "pointed_to: ret\n"
        "after_pointer:\n"
        "    lea pointed_to(%rip), %rax\n"
        "    call *%rax\n"
        "1:  lea 1b(%rip), %rax\n"
        "    sub -8(%rsp), %rax\n"
        "    ret\n"
        "by_pop:\n"
        "    call nothing\n"
        "1:  sub $8, %rsp\n"
        "    pop %rax\n"
        "    lea 1b(%rip), %rdx\n"
        "    sub %rdx, %rax\n"
        "    ret\n");

int main(void)
{
    for (int i = 0; i < 3; i++)
        CHECK(by_offset() == 0 && by_pop() == 0 && after_pointer() == 0);
    puts("ok");
}
