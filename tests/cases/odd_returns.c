// what: returns that pop their arguments, and a computed jump into the middle of a block with the carry flag live
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include "case.h"

long add_on_stack(long left, long right);
long count_from(long skipped, long carry);

ASSEMBLY("fn pops_two\n"
         "    mov 8(%rsp), %rax\n"
         "    add 16(%rsp), %rax\n"
         "    ret $16\n"

         "# The sum, through a direct and then an indirect call; the carry comes back from each.\n"
         "fn add_on_stack\n"
         "    push %rdi\n"
         "    push %rsi\n"
         "    call pops_two\n"
         "    adc $0, %rax\n"
         "    push %rax\n"
         "    push $0\n"
         "    lea pops_two(%rip), %rcx\n"
         "    call *%rcx\n"
         "    adc $0, %rax\n"
         "    ret\n"

         "# Each step is four bytes long.\n"
         "fn count_from\n"
         "    xor %eax, %eax\n"
         "    lea 1f(%rip), %rdx\n"
         "    lea (%rdx,%rdi,4), %rdx\n"
         "    neg %rsi\n"
         "    jmp *%rdx\n"
         "1:  .rept 8\n"
         "    adc $1, %rax\n"
         "    .endr\n"
         "    ret\n");

int main(void)
{
    CHECK(add_on_stack(40, 2) == 42);
    CHECK(add_on_stack(-1, 5) == 5);
    for (long skipped = 0; skipped < 8; skipped++)
        for (long carry = 0; carry < 2; carry++)
            CHECK(count_from(skipped, carry) == 8 - skipped + carry);
    puts("arguments popped, carry kept");
    return 0;
}
