/* divide.S: the processor cannot divide, and compilers expect the C library to.
 *
 * These take t10 and t11, give the result in t12, return through t9, and change only at besides. */
#include "runtime/alpha/macros.inc"

#define BORROWED 1, 2, 3, 24, 25

/* For operands of 32 or 64 bits. Signed ones are made positive, and t2 says whether to negate the result. */
.macro divider name, bits, is_signed, is_remainder
    .section .text.\name, "ax"
    .balign 4
function \name
    .usepv \name, no
    .cfi_return_column 23
    lda $30, -208($30)
    .cfi_adjust_cfa_offset 208
    move_registers stq, , $30, 0, BORROWED
    .if \bits == 32 && \is_signed
    sextl $24, $24
    sextl $25, $25
    .elseif \bits == 32
    zapnot $24, 15, $24
    zapnot $25, 15, $25
    .endif
    .if \is_signed
    mov $24, $3
    .if !\is_remainder
    xor $24, $25, $3
    .endif
    .irp operand, $24, $25
    negq \operand, $28
    cmovlt \operand, $28, \operand
    .endr
    .endif
    clr $27
    lda $1, 1
1:  ble $25, 2f /* shift the divisor up to the dividend */
    cmpult $25, $24, $28
    beq $28, 2f
    addq $25, $25, $25
    addq $1, $1, $1
    br 1b
2:  cmpule $25, $24, $28
    subq $24, $25, $2
    cmovne $28, $2, $24
    addq $27, $1, $2
    cmovne $28, $2, $27
    srl $25, 1, $25
    srl $1, 1, $1
    bne $1, 2b
    .if \is_remainder
    mov $24, $27
    .endif
    .if \is_signed
    negq $27, $28
    cmovlt $3, $28, $27
    .endif
    .if \bits == 32
    sextl $27, $27
    .endif
    move_registers ldq, , $30, 0, BORROWED
    lda $30, 208($30)
    .cfi_adjust_cfa_offset -208
    ret $31, ($23)
end \name
.endm

divider __divl, 32, 1, 0
divider __divlu, 32, 0, 0
divider __divq, 64, 1, 0
divider __divqu, 64, 0, 0
divider __reml, 32, 1, 1
divider __remlu, 32, 0, 1
divider __remq, 64, 1, 1
divider __remqu, 64, 0, 1

    .section .note.GNU-stack, "", %progbits
