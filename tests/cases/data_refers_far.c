// what: in a program at a fixed address, data among the code that decodes as a reference to below address 0
// build: gcc -O2 -fno-pie -no-pie {src} -o {out}
// needs: static
// ends: exit 0
#include "case.h"

int is_zero(int number);

ASSEMBLY("fn is_zero\n"
         "    .cfi_startproc\n"
         "    test %edi, %edi\n"
         "    jnz 1f\n"
         "    mov $1, %eax\n"
         "    ret\n"
         "1:  .byte 0x0b, 0x3d, 0, 0, 0, 0xf1, 0xc3\n"
         "    .cfi_endproc\n"
         "    .size is_zero, . - is_zero\n");

int main(void)
{
    CHECK(is_zero(0));
    puts("the data was passed by");
    return 0;
}
