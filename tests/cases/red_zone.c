// what: leaf functions that keep live data in all 128 bytes below the stack pointer
// build: gcc -O2 -fno-stack-protector {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

long sum_red_zone(long first);

ASSEMBLY("fn sum_red_zone\n"
         "    mov $-16, %rcx\n"
         "1:  mov %rdi, (%rsp,%rcx,8)\n"
         "    inc %rdi\n"
         "    inc %rcx\n"
         "    jnz 1b\n"
         "    mov $39, %eax               # getpid\n"
         "    syscall\n"
         "    lea 2f(%rip), %rax\n"
         "    jmp *%rax\n"
         "2:  xor %eax, %eax\n"
         "    mov $-16, %rcx\n"
         "3:  add (%rsp,%rcx,8), %rax\n"
         "    inc %rcx\n"
         "    jnz 3b\n"
         "    ret\n");

static OPAQUE int compiled_leaf(int seed)
{
    volatile int slot[26];
    int sum = 0;
    for (int i = 0; i < 26; i++)
        slot[i] = seed + i;
    for (int i = 0; i < 26; i++)
        if (slot[i] & 1)
            sum += slot[25 - i];
    return sum;
}

int main(void)
{
    for (int i = 0; i < 40; i++) {
        CHECK(sum_red_zone(i * 1000) == 16000 * i + 120);
        CHECK(compiled_leaf(2 * i) == 26 * i + 156);
    }
    puts("red zone intact");
    return 0;
}
