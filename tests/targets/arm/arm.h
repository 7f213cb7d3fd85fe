/* arm.h: hand-written code for the cases of this target. */
#ifndef INLAY_TESTS_ARM_H
#define INLAY_TESTS_ARM_H

#include "../../cases/case.h"

/* In it, "thumb NAME" and "arm NAME" begin global functions. */
#define ARM_ASSEMBLY(code)                                                                                             \
    __asm__(".pushsection .text\n"                                                                                     \
            ".syntax unified\n"                                                                                        \
            ".macro thumb name; .thumb; .p2align 2; .globl \\name; .type \\name, %function; \\name:; .endm\n"          \
            ".macro arm name; .arm; .p2align 2; .globl \\name; .type \\name, %function; \\name:; .endm\n" code         \
            ".thumb\n"                                                                                                 \
            ".popsection\n")

#define IN_ARM __attribute__((noipa, target("arm")))
#define IN_THUMB __attribute__((noipa, target("thumb")))

#endif
