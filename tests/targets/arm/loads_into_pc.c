// what: every way to load the PC, in a program that does not move: from tables, lists, literals and the stack
// build: gcc -O2 -s -fno-pie -no-pie {src} -o {out}
#include "arm.h"

typedef int Function(int);

#define DECLARE(mode)                                                                                                  \
    int mode##_through_word(int, Function *const *), mode##_with_write_back(int, Function *const *),                   \
        mode##_through_list(int, const void *), mode##_through_literal(int), mode##_pushes_target(int, Function *),    \
        mode##_through_stack(int, Function *), mode##_pops_eight(int), mode##_through_table(int)

DECLARE(thumb);
DECLARE(arm);
int arm_switch(int), with_frame_record(int);

OPAQUE int negated(int x)
{
    return -x;
}

IN_ARM int summed(int x, int y)
{
    return x + y;
}

#define FUNCTIONS(mode)                                                                                                \
    mode " " mode "_through_word\n"                                                                                    \
         "    ldr pc, [r1, #4]\n" mode " " mode "_with_write_back\n"                                                   \
         "    sub r0, r0, r1\n"                                                                                        \
         "    ldr pc, [r1], #8\n" mode " " mode "_through_list\n"                                                      \
         "    ldm r1, {r1, r2, pc}\n" mode " " mode "_through_literal\n"                                               \
         "    ldr pc, 1f\n"                                                                                            \
         "1:  .word negated\n" mode " " mode "_pushes_target\n"                                                        \
         "    push {r0, r1}\n"                                                                                         \
         "    pop {r0, pc}\n" mode " " mode "_through_stack\n"                                                         \
         "    push {r1, lr}\n"                                                                                         \
         "    bl 1f\n"                                                                                                 \
         "    pop {r1, pc}\n"                                                                                          \
         "1:  ldr pc, [sp]\n" mode " " mode "_pops_eight\n"                                                            \
         "    str lr, [sp, #-8]!\n"                                                                                    \
         "    bl negated\n"                                                                                            \
         "    ldr pc, [sp], #8\n" mode " " mode "_through_table\n"                                                     \
         "    adr r2, 1f\n"                                                                                            \
         "    mov r1, #5\n"                                                                                            \
         "    ldr pc, [r2, r0, lsl #2]\n"                                                                              \
         "    .p2align 2\n"                                                                                            \
         "1:  .word summed, negated\n"

ARM_ASSEMBLY(FUNCTIONS("thumb") FUNCTIONS("arm") "arm arm_switch\n"
                                                 "    cmp r0, #1\n"
                                                 "    ldrls pc, [pc, r0, lsl #2]\n"
                                                 "    b 3f\n"
                                                 "    .word 1f, 2f\n"
                                                 "1:  add r0, r0, #3\n"
                                                 "2:  add r0, r0, #4\n"
                                                 "3:  bx lr\n"
                                                 "arm with_frame_record\n"
                                                 "    mov ip, sp\n"
                                                 "    push {r4, fp, ip, lr, pc}\n"
                                                 "    sub fp, ip, #4\n"
                                                 "    sub sp, sp, #12\n"
                                                 "    bl negated\n"
                                                 "    ldmdb fp, {r4, fp, sp, pc}\n");

#define CHECK_ALL(mode)                                                                                                \
    CHECK(mode##_through_word(3, functions) == -3 && mode##_with_write_back(3, functions) == 11);                      \
    CHECK(mode##_through_list(3, &list) == 43 && mode##_through_literal(3) == -3);                                     \
    CHECK(mode##_pushes_target(3, negated) == -3 && mode##_through_stack(3, negated) == -3);                           \
    CHECK(mode##_pops_eight(3) == -3 && mode##_through_table(0) == 5 && mode##_through_table(1) == -1)

int main(void)
{
    static Function *const functions[] = {(Function *)(void (*)(void))summed, negated};
    static const struct {
        int first, second;
        int (*function)(int, int);
    } list = {40, 0, summed};
    CHECK_ALL(thumb);
    CHECK_ALL(arm);
    CHECK(arm_switch(0) == 7 && arm_switch(1) == 5 && arm_switch(2) == 2 && with_frame_record(6) == -6);
    puts("ok");
    return 0;
}
