/* macros.inc: what the assembly files share. They are Thumb code. */
    .syntax unified
    .thumb

.macro function name
    .p2align 2
    .globl \name
    .hidden \name
    .type \name, %function
    .thumb_func
\name:
.endm

.macro end name
    .size \name, . - \name
.endm

    .section .note.GNU-stack, "", %progbits
    .text
