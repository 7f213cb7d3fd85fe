// what: r10 and r11 passed to, returned from and kept across functions that have unwinding tables
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include "case.h"

long through_call(long x), through_pointer(long x), from_callee(long x), across_leaves(long x), across_saver(long x);
long read_later(long x), across_rare_writer(long x);

ASSEMBLY(".macro begin name; fn \\name; .cfi_startproc; .endm\n"
         ".macro end; ret; .cfi_endproc; .endm\n"

         "begin adds_both\n"
         "    lea (%r10,%r11), %rax\n"
         "    mov $0, %r11d\n"
         "end\n"

         "begin through_call\n"
         "    mov %rdi, %r10\n"
         "    lea 1(%rdi), %r11\n"
         "    call adds_both\n"
         "end\n"

         "# The registers are set a block before the call.\n"
         "begin through_pointer\n"
         "    mov %rdi, %r10\n"
         "    lea 1(%rdi), %r11\n"
         "    lea adds_both(%rip), %rax\n"
         "    jmp 1f\n"
         "1:  call *%rax\n"
         "end\n"

         "begin gives_both\n"
         "    mov %rdi, %r10\n"
         "    lea 1(%rdi), %r11\n"
         "end\n"

         "begin passes_on\n"
         "    call gives_both\n"
         "end\n"

         "begin from_callee\n"
         "    call passes_on\n"
         "    lea (%r10,%r11), %rax\n"
         "end\n"

         "begin leaf\n"
         "end\n"

         "begin calls_leaf\n"
         "    call leaf\n"
         "end\n"

         "begin across_leaves\n"
         "    mov %rdi, %r10\n"
         "    lea 1(%rdi), %r11\n"
         "    call calls_leaf\n"
         "    call leaf\n"
         "    lea (%r10,%r11), %rax\n"
         "end\n"

         "begin saver\n"
         "    push %r10\n"
         "    push %r11\n"
         "    call gives_both\n"
         "    pop %r11\n"
         "    pop %r10\n"
         "end\n"

         "begin across_saver\n"
         "    mov %rdi, %r10\n"
         "    lea 1(%rdi), %r11\n"
         "    xor %edi, %edi\n"
         "    call leaf\n"
         "    call saver\n"
         "    lea saver(%rip), %rax\n"
         "    call *%rax\n"
         "    lea (%r10,%r11), %rax\n"
         "end\n"

         "begin adds_later\n"
         "    call leaf\n"
         "    lea (%r10,%r11), %rax\n"
         "end\n"

         "begin calls_pointer\n"
         "    lea adds_later(%rip), %rax\n"
         "    call *%rax\n"
         "    nop\n"
         "end\n"

         "begin read_later\n"
         "    mov %rdi, %r10\n"
         "    lea 1(%rdi), %r11\n"
         "    call calls_pointer\n"
         "end\n"

         "begin rare_writer\n"
         "    call leaf\n"
         "    test %rdi, %rdi\n"
         "    jnz 1f\n"
         "    call gives_both\n"
         "1:\n"
         "end\n"

         "begin across_rare_writer\n"
         "    mov %rdi, %r10\n"
         "    lea 1(%rdi), %r11\n"
         "    call calls_leaf\n"
         "    call rare_writer\n"
         "    lea (%r10,%r11), %rax\n"
         "end\n");

int main(void)
{
    long (*const ways[])(long) = {through_call, through_pointer, from_callee,       across_leaves,
                                  across_saver, read_later,      across_rare_writer};
    for (long x = 100; x < 110; x++)
        for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
            CHECK(ways[i](x) == 2 * x + 1);
    puts("registers kept");
    return 0;
}
