// what: an ARM function with an instruction that programs do not use, whose bytes would pass for Thumb code
// build: gcc -O2 {src} -o {out}
#include "arm.h"

int unusual(const void *, const void *);

__asm__(".arm; .balign 4; .globl unusual; .type unusual, %function; unusual:\n"
        "    mov r2, r0\n"
        "    cmp r2, #0\n"
        "    bne 1f\n"
        "    ldc p2, c0, [r2]\n"
        "1:  ldr r0, [r0]\n"
        "    ldr r1, [r1]\n"
        "    sub r0, r0, r1\n"
        "    bx lr\n"
        ".size unusual, . - unusual; .thumb");

int main(void)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, unusual);
    CHECK(numbers[0] == 1 && numbers[2] == 3 && unusual(&numbers[2], &numbers[0]) == 2);
    puts("ok");
    return 0;
}
