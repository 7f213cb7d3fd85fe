// what: a leaf function that keeps data in the red zone, though it starts with a call to a profiling hook
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include "case.h"

long keep(long value);

ASSEMBLY("fn hook\n"
         "    ret\n"

         "# As clang -O0 -pg -mfentry lays a function out.\n"
         "fn keep\n"
         "    call hook\n"
         "    push %rbp\n"
         "    mov %rsp, %rbp\n"
         "    mov %rdi, -128(%rbp)\n"
         "    lea 1f(%rip), %rcx\n"
         "    jmp *%rcx\n"
         "1:  mov -128(%rbp), %rax\n"
         "    pop %rbp\n"
         "    ret\n");

int main(void)
{
    CHECK(keep(42) == 42);
    puts("red zone kept");
    return 0;
}
