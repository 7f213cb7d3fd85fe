// what: carry chains, and every flag (direction too) live across jumps, calls, returns and a zero shift
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

int add_limbs(unsigned long *sum, const unsigned long *other, long n);
unsigned long carry_through(unsigned long flags);

ASSEMBLY("# dec rewrites every arithmetic flag except the carry.\n"
         "fn add_limbs\n"
         "    xor %ecx, %ecx\n"
         "1:  mov (%rsi,%rcx,8), %rax\n"
         "    adc %rax, (%rdi,%rcx,8)\n"
         "    lea 1(%rcx), %rcx\n"
         "    dec %rdx\n"
         "    jnz 1b\n"
         "    setc %al\n"
         "    movzbl %al, %eax\n"
         "    ret\n"

         "fn carry_through\n"
         "    xor %ecx, %ecx\n"
         "    push %rdi\n"
         "    popfq\n"
         "    jo 1f\n"
         "    nop\n"
         "1:  call 3f\n"
         "    lea 3f(%rip), %rax\n"
         "    call *%rax\n"
         "    lea 2f(%rip), %rax\n"
         "    jmp *%rax\n"
         "2:  shl %cl, %rdx               # a count of zero leaves the flags alone\n"
         "    repe cmpsb                  # and so does this\n"
         "    jp 4f\n"
         "    nop\n"
         "4:  pushfq\n"
         "    pop %rax\n"
         "    cld\n"
         "3:  ret\n");

int main(void)
{
    enum { LIMBS = 64, MASK = 0xcd5 };
    unsigned long a[LIMBS], b[LIMBS], want[LIMBS];
    unsigned __int128 carry = 0;
    for (int i = 0; i < LIMBS; i++) {
        a[i] = 0x9e3779b97f4a7c15 * (i + 1);
        b[i] = i % 4 ? ~a[i] : a[i];
        carry = (carry >> 64) + a[i] + b[i];
        want[i] = carry;
    }
    CHECK(add_limbs(a, b, LIMBS) == (int)(carry >> 64));
    for (int i = 0; i < LIMBS; i++)
        CHECK(a[i] == want[i]);

    int patterns = 0;
    unsigned long flags = 0;
    do {
        CHECK((carry_through(flags) & MASK) == flags);
        patterns++;
    } while ((flags = (flags - MASK) & MASK));
    printf("%d limbs added\n%d flag patterns kept\n", LIMBS, patterns);
    return 0;
}
