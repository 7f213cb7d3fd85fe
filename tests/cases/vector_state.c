// what: AVX-512 (else AVX) registers, masks, a full x87 stack and MXCSR live across blocks and calls
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

void copy_zmm(const void *in, void *out), copy_ymm(const void *in, void *out);
void copy_x87(const long double *in, long double *out);
unsigned long third_with_mxcsr(unsigned *mxcsr);

ASSEMBLY("# Calls, branches, stores and a system call that touch no floating-point state.\n"
         "fn wander\n"
         "    mov $20, %edx\n"
         "1:  lea 2f(%rip), %rax\n"
         "    call *%rax\n"
         "    dec %edx\n"
         "    jnz 1b\n"
         "    mov $39, %eax\n"
         "    syscall\n"
         "2:  ret\n"

         "fn copy_zmm\n"
         "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
         "    vmovdqu64 64*\\n(%rdi), %zmm\\n\n"
         "    .endr\n"
         "    .irp n, 0,1,2,3,4,5,6,7\n"
         "    kmovw 2048+2*\\n(%rdi), %k\\n\n"
         "    .endr\n"
         "    call wander\n"
         "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
         "    vmovdqu64 %zmm\\n, 64*\\n(%rsi)\n"
         "    .endr\n"
         "    .irp n, 0,1,2,3,4,5,6,7\n"
         "    kmovw %k\\n, 2048+2*\\n(%rsi)\n"
         "    .endr\n"
         "    vzeroupper\n"
         "    ret\n"

         "fn copy_ymm\n"
         "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
         "    vmovdqu 32*\\n(%rdi), %ymm\\n\n"
         "    .endr\n"
         "    call wander\n"
         "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
         "    vmovdqu %ymm\\n, 32*\\n(%rsi)\n"
         "    .endr\n"
         "    vzeroupper\n"
         "    ret\n"

         "fn copy_x87\n"
         "    .irp n, 0,1,2,3,4,5,6,7\n"
         "    fldt 16*\\n(%rdi)\n"
         "    .endr\n"
         "    call wander\n"
         "    .irp n, 7,6,5,4,3,2,1,0\n"
         "    fstpt 16*\\n(%rsi)\n"
         "    .endr\n"
         "    ret\n"

         "fn third_with_mxcsr\n"
         "    push %rax\n"
         "    stmxcsr (%rsp)\n"
         "    ldmxcsr (%rdi)\n"
         "    call wander\n"
         "    mov $1, %eax\n"
         "    cvtsi2sd %eax, %xmm0\n"
         "    mov $3, %eax\n"
         "    cvtsi2sd %eax, %xmm1\n"
         "    divsd %xmm1, %xmm0\n"
         "    call wander\n"
         "    stmxcsr (%rdi)\n"
         "    ldmxcsr (%rsp)\n"
         "    pop %rax\n"
         "    movq %xmm0, %rax\n"
         "    ret\n");

int main(void)
{
    static unsigned in[516], out[516];
    for (unsigned i = 0; i < 516; i++)
        in[i] = (i + 1) * 2654435761u;
    if (__builtin_cpu_supports("avx")) {
        copy_ymm(in, out);
        CHECK(memcmp(in, out, 512) == 0);
    }
    if (__builtin_cpu_supports("avx512f")) {
        copy_zmm(in, out);
        CHECK(memcmp(in, out, sizeof in) == 0);
    }
    puts("vector registers kept");

    long double wide[8], back[8];
    for (int i = 0; i < 8; i++)
        wide[i] = 1.0L / (2 * i + 3);
    copy_x87(wide, back);
    for (int i = 0; i < 8; i++)
        CHECK(wide[i] == back[i]);
    puts("x87 stack kept");

    unsigned mxcsr = 0x5f80; // round up, no exception seen yet
    CHECK(third_with_mxcsr(&mxcsr) == 0x3fd5555555555556);
    CHECK(mxcsr == 0x5fa0); // only "inexact" has been added
    puts("rounding mode and sticky flags kept");
    return 0;
}
