// what: calls through pointers with arguments in eax, ecx and edx, callees that pop, and live flags and x87 registers
// build: gcc -O2 -fPIE -pie {src} -o {out} -lm
// needs: static
// ends: exit 0
#include "../../cases/case.h"

#include <math.h>

#define CONVENTION(name)                                                                                               \
    __attribute__((noipa, name)) static int add_##name(int a, int b, int c, int d)                                     \
    {                                                                                                                  \
        return a + 10 * b + 100 * c + 1000 * d;                                                                        \
    }                                                                                                                  \
    static __typeof__(add_##name) *volatile pointer_##name = add_##name;                                               \
    __attribute__((noipa, name)) static int pass_##name(int a, int b, int c, int d)                                    \
    {                                                                                                                  \
        return pointer_##name(a, b, c, d);                                                                             \
    }

#define in_registers regparm(3)
CONVENTION(stdcall)
CONVENTION(fastcall)
CONVENTION(thiscall)

__attribute__((noipa, in_registers)) static int add_three(int a, int b, int c)
{
    return a + 10 * b + 100 * c;
}

static __typeof__(add_three) *volatile pointer_three = add_three;

/* The carry and overflow flags go through a jump, a call and a return, all with operands on the stack. */
__asm__(".text\n.globl carries_flags\n.type carries_flags, @function\n"
        "carries_flags: call 1f\n"
        "1: pop %ecx\n lea 2f - 1b(%ecx), %eax\n lea 3f - 1b(%ecx), %edx\n push %eax\n push %edx\n"
        "mov 12(%esp), %ecx\n add %ecx, %ecx\n jmp *4(%esp)\n"
        "2: call *(%esp)\n seto %ah\n adc $0, %al\n movzwl %ax, %eax\n add $8, %esp\n ret\n"
        "3: setc %al\n ret\n");
int carries_flags(unsigned number);

int main(void)
{
    long double sum = 0;
    for (int i = 0; i < 100; i++) {
        CHECK(pass_stdcall(1, 2, 3, i) == 321 + 1000 * i);
        CHECK(pass_fastcall(1, 2, 3, i) == 321 + 1000 * i);
        CHECK(pass_thiscall(1, 2, 3, i) == 321 + 1000 * i);
        CHECK(pointer_three(1, 2, i) == 21 + 100 * i);
        CHECK(carries_flags(0x80000000) == 0x102 && carries_flags(0xc0000000) == 2 && carries_flags(1) == 0);
        sum += sqrtl(i) * cosl(i);
    }
    printf("%.12Lf\n", sum);
}
