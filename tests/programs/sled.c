// what: a computed jump lands 6 bytes into the straight run of instructions at `sled`
// build: gcc -O2 {src} -o {out}
#include "../cases/case.h"

int slide(long skipped);

ASSEMBLY("fn slide\n"
         "    xor %eax, %eax\n"
         "    lea sled(%rip), %rdx\n"
         "    lea (%rdx,%rdi,2), %rdx\n"
         "    jmp *%rdx\n"
         "fn sled\n"
         "    .rept 8\n"
         "    inc %eax\n"
         "    .endr\n"
         "    ret\n");

int main(void)
{
    CHECK(slide(3) == 5);
    return 0;
}
