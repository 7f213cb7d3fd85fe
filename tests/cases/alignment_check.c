// what: runs with the alignment-check flag set, as the JVM does while it identifies the processor
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>

#include "case.h"

long sum_with_checks(const long *values, long count);

ASSEMBLY("fn sum_with_checks\n"
         "    pushfq\n"
         "    pushfq\n"
         "    orl $0x40000, (%rsp)\n"
         "    popfq\n"
         "    xor %eax, %eax\n"
         "1:  add -8(%rdi,%rsi,8), %rax\n"
         "    dec %rsi\n"
         "    jnz 1b\n"
         "    pushfq\n"
         "    pop %rdx\n"
         "    and $0x40000, %edx\n"
         "    add %rdx, %rax\n"
         "    popfq\n"
         "    ret\n");

int main(void)
{
    static const long values[] = {1, 2, 3, 4, 5};
    CHECK(sum_with_checks(values, 5) == 15 + 0x40000);
    puts("aligned");
}
