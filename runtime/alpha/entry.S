/* entry.S: the ways from the copy into the runtime. Each leaves every register as it found it.
 *
 * The copy has made a frame (abi/risc.h), and keeps its own link register there. */
#include "abi/module.h"
#include "abi/risc.h"
#include "runtime/alpha/macros.inc"

#define TO_DESCRIPTOR (-DESCRIPTOR_SIZE - 12) /* the assembler takes a difference of labels for an address */
#define SIGNAL_PC 16
#define SIGNAL_REGISTERS 32
#define SIGNAL_INFORMATION 128
#define FULL_FRAME_CONTEXT 176

.macro entry name, handler
function \name
    lda $30, -256($30)
    .cfi_adjust_cfa_offset 256
    move_registers stq, , $30, 0, CHANGED_BY_C, 26
    .cfi_rel_offset 26, 8 * 26
    mov $30, $16
    call_c \handler
    move_registers ldq, , $30, 0, CHANGED_BY_C, 26
    .cfi_restore 26
    lda $30, 256($30)
    .cfi_adjust_cfa_offset -256
    ret
end \name
.endm

    .section .inlay.first, "ax"
    .balign 8
    .globl inlay_descriptor
    .hidden inlay_descriptor
inlay_descriptor:
    .zero DESCRIPTOR_SIZE

/* Every call from another module passes here, so the usual case is quick: the module is set up, the window is known
 * together with this thread's id (thread_block.c), and the kernel has not just made a frame. */
function inlay_check
    stq $0, 16($30)
    stq $28, 24($30)
    br $28, 1f
1:  ldq $0, TO_DESCRIPTOR + DESCRIPTOR_DATA($28)
    addq $28, $0, $28
    ldq $28, TO_DESCRIPTOR($28)
    bge $28, 2f
    call_pal 0x9e
    addq $0, $28, $28
    ldl $28, 0($28)
    ldq $0, RISC_WINDOW_IN_BLOCK($0)
    addq $0, $28, $0
    and $28, (1 << RISC_KNOWN_THREAD_BITS) - 1, $28
    s8addq $28, 0, $28
    ldah $28, WINDOW_CONTROL >> 16($28)
    ldq $28, RISC_KNOWN_THREADS($28)
    subq $0, $28, $0
    bne $0, 2f
    subq $18, $30, $0
    subq $0, RISC_FRAME, $0
    bic $0, SIGNAL_INFORMATION, $0
    beq $0, 2f
    ldq $0, 16($30)
    ldq $28, 24($30)
    ret
2:  ldq $0, 16($30)
    ldq $28, 24($30)
    br check_slowly
end inlay_check

    .text
entry inlay_search, on_search
entry inlay_escape, on_escape
entry check_slowly, on_check
entry inlay_check_start, on_start
entry inlay_check_thread, on_new_task
entry inlay_check_pointer, on_new_pointer

/* DW_CFA_expression: the register is at this offset from the stack pointer. */
.macro in_context dwarf, offset
    .cfi_escape 0x10, \dwarf, 3, 0x8e, ((\offset) & 0x7f) | 0x80, (\offset) >> 7
.endm

/* A signal handler returns here instead of to its restorer. Unwinders look just before a return address. */
.macro signal_return name, context
function \name\()_frame
    .cfi_signal_frame
    .cfi_return_column 64
    stack = \context + SIGNAL_REGISTERS + 8 * 30
    .cfi_escape 0x0f, 4, 0x8e, (stack & 0x7f) | 0x80, stack >> 7, 0x06
    number = 0
    .rept 30
    in_context number, (\context + SIGNAL_REGISTERS + 8 * number)
    number = number + 1
    .endr
    in_context 64, (\context + SIGNAL_PC)
    nop
    .globl \name
    .hidden \name
\name:
    lda $31, 0x6e49($31) /* a mark that other modules' runtimes know it by */
    lda $16, \context($30)
    call_c on_signal_return
    jmp ($0)
end \name\()_frame
.endm

signal_return inlay_signal_return, 0
signal_return inlay_full_signal_return, FULL_FRAME_CONTEXT

function call_on_stack
    .usepv call_on_stack, no
    lda $30, -32($30)
    .cfi_adjust_cfa_offset 32
    stq $26, 0($30)
    stq $15, 8($30)
    stq $29, 16($30)
    .cfi_rel_offset 26, 0
    .cfi_rel_offset 15, 8
    mov $30, $15
    .cfi_def_cfa_register 15
    lda $30, -VECTORS_SIZE($18)
    move_registers stt, f, $30, 0, FLOATING
    mov $16, $27
    mov $17, $16
    jsr $26, ($27)
    move_registers ldt, f, $30, 0, FLOATING
    mov $15, $30
    ldq $26, 0($30)
    ldq $15, 8($30)
    ldq $29, 16($30)
    lda $30, 32($30)
    .cfi_def_cfa 30, 0
    .cfi_restore 26
    .cfi_restore 15
    ret
end call_on_stack

    .section .note.GNU-stack, "", %progbits
