// what: stripped ARM and Thumb functions that call, tail-call and point to each other, and that libc calls back
// build: gcc -O2 -s {src} -o {out}
#include "arm.h"

#include <string.h>

int thumb_to_arm(int), arm_to_thumb(int), old_style_call(int (*)(int), int), jumps_to(int, int (*)(int));

ARM_ASSEMBLY("thumb thumb_to_arm\n"
             "    adds r0, #1\n"
             "    nop\n"
             "    bx pc\n"
             "    nop\n"
             "    .arm\n"
             "    add r0, r0, r0\n"
             "    bx lr\n"
             "arm arm_to_thumb\n"
             "    add r0, r0, #2\n"
             "    add ip, pc, #1\n"
             "    bx ip\n"
             "    .thumb\n"
             "    lsls r0, #2\n"
             "    bx lr\n"
             "arm old_style_call\n"
             "    push {r4, lr}\n"
             "    mov r2, r0\n"
             "    mov r0, r1\n"
             "    mov lr, pc\n"
             "    bx r2\n"
             "    add r0, r0, #100\n"
             "    pop {r4, pc}\n"
             "arm jumps_to\n"
             "    mov pc, r1\n");

IN_ARM static int arm_square(int x)
{
    return x * x;
}

IN_THUMB static int thumb_cube(int x)
{
    return arm_square(x) * x;
}

IN_ARM static int arm_tail(int x)
{
    return thumb_cube(x + 1);
}

IN_THUMB static int thumb_tail(int x)
{
    return arm_tail(x + 1);
}

IN_THUMB static size_t thumb_to_library(const char *text)
{
    return strlen(text);
}

IN_ARM static int arm_rising(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

IN_THUMB static int thumb_falling(const void *a, const void *b)
{
    return arm_rising(b, a);
}

IN_THUMB static int hidden(int x)
{
    return x - 1;
}

int main(void)
{
    enum { BIAS = 0x1234568 }; /* the true address is then nowhere in the file */
    static char *volatile disguised = (char *)hidden + BIAS;
    CHECK(((int (*)(int))(disguised - BIAS))(3) == 2);
    static int (*const volatile functions[])(int) = {arm_square, thumb_cube,   arm_tail,
                                                     thumb_tail, thumb_to_arm, arm_to_thumb};
    static const int wanted[] = {9, 27, 64, 125, 8, 20};
    for (int i = 0; i < 6; i++) {
        CHECK(functions[i](3) == wanted[i]);
        CHECK(jumps_to(3, functions[i]) == wanted[i]);
        CHECK(old_style_call(functions[i], 3) == wanted[i] + 100);
    }
    CHECK(thumb_to_arm(4) == 10 && arm_to_thumb(4) == 24 && thumb_to_library("four") == 4);
    int numbers[] = {3, 1, 4, 1, 5, 9, 2, 6};
    qsort(numbers, 8, sizeof *numbers, arm_rising);
    CHECK(numbers[0] == 1 && numbers[7] == 9);
    qsort(numbers, 8, sizeof *numbers, thumb_falling);
    CHECK(numbers[0] == 9 && numbers[7] == 1);
    puts("ok");
    return 0;
}
