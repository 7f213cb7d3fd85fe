/* case.h: what the self-checking programs share. */
#ifndef INLAY_TESTS_CASE_H
#define INLAY_TESTS_CASE_H

#include <stdio.h>
#include <stdlib.h>

#define CHECK(c)                                                                                                       \
    do {                                                                                                               \
        if (!(c)) {                                                                                                    \
            printf("FAIL line %d\n", __LINE__);                                                                        \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)

/* Keeps a function out of line and unspecialised, so that it exists and is called as written. */
#define OPAQUE __attribute__((noipa))

/* Hand-written code in .text, where "fn NAME" begins a global function. */
#define ASSEMBLY(code)                                                                                                 \
    __asm__(".pushsection .text\n"                                                                                     \
            ".macro fn name; .globl \\name; .type \\name, @function; \\name:; .endm\n" code ".popsection\n")

#endif
