/* entry.S: the ways from the copy into the runtime. Each leaves every register and flag as it found them.
 *
 * The copy lowers the stack pointer past the red zone before it comes here, and `ret $128` raises it again. */
#include "abi/module.h"
#include "abi/x86_64.h"
#include "macros.inc"


.macro save register
    push %\register
    .cfi_adjust_cfa_offset 8
.endm

.macro restore register
    pop %\register
    .cfi_adjust_cfa_offset -8
.endm

/* Calls a C function with the saved registers (Saved, in entries.c). */
.macro call_saving_all function
    pushfq
    .cfi_adjust_cfa_offset 8
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx
    save \register
    .endr
    .cfi_rel_offset %rbx, 0
    mov %rsp, %rbx
    .cfi_def_cfa_register %rbx
    mov %rsp, %rdi
    and $-16, %rsp
    make_flags_plain
    call \function
    mov %rbx, %rsp
    .cfi_def_cfa_register %rsp
    restore rbx
    .cfi_restore %rbx
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    restore \register
    .endr
    popfq
    .cfi_adjust_cfa_offset -8
.endm

    .section .inlay.first, "ax"
    .globl inlay_descriptor
    .hidden inlay_descriptor
inlay_descriptor:
    .zero DESCRIPTOR_SIZE

    .text
function inlay_fill
    lea -X86_RED_ZONE(%rsp), %rsp
    .cfi_adjust_cfa_offset X86_RED_ZONE
    pushq X86_RED_ZONE + X86_SLOT_TARGET(%rsp)
    .cfi_adjust_cfa_offset 8
    jmp inlay_search
end inlay_fill

function inlay_leave
    jmp *X86_SLOT_TARGET(%rsp)
end inlay_leave

/* No register is free to jump through, so it returns to the target; the call keeps the return predictor in step. */
function inlay_search
    .cfi_adjust_cfa_offset X86_RED_ZONE + 8
    call_saving_all on_search
    call 1f
    int3
1:  .cfi_adjust_cfa_offset 8
    lea 8(%rsp), %rsp
    .cfi_adjust_cfa_offset -8
    ret $X86_RED_ZONE
end inlay_search

function inlay_escape
    call_saving_all on_escape
    ret $X86_RED_ZONE
end inlay_escape

/* Every call from another module passes here, so the usual case is told without touching the flags: the module is
 * set up, the kernel has not just made a signal frame, and the window belongs to this thread pointer. */
    .p2align 5
function inlay_check
    save rcx
    save rax
    lea inlay_descriptor(%rip), %rax
    mov DESCRIPTOR_DATA(%rax), %rcx
    mov (%rax,%rcx), %rcx
    jrcxz 1f
    mov %rsi, %rax
    not %rax
    lea X86_CONTEXT_SIZE + 1(%rdx,%rax), %rcx
    jrcxz 1f
    mov %fs:0, %rax
    mov %gs:WINDOW_CONTROL, %rcx
    lea (%rcx,%rax), %rcx
    jrcxz 2f
    .cfi_remember_state
1:  restore rax
    restore rcx
    jmp check_slowly
2:  .cfi_restore_state
    restore rax
    restore rcx
    ret $X86_RED_ZONE
end inlay_check

function check_slowly
    call_saving_all on_check
    ret $X86_RED_ZONE
end check_slowly

function inlay_check_start
    call_saving_all on_start
    ret $X86_RED_ZONE
end inlay_check_start

function inlay_check_thread
    call_saving_all on_new_task
    ret $X86_RED_ZONE
end inlay_check_thread

/* DW_CFA_expression: the register is at this index of the context's registers, 40 bytes above the stack pointer. */
.macro in_context dwarf, index
    .cfi_escape 0x10, \dwarf, 3, 0x77, ((40 + 8 * \index) & 0x7f) | 0x80, (40 + 8 * \index) >> 7
.endm

/* A signal handler returns here instead of to its restorer. Unwinders look one byte before a return address. */
function inlay_signal_frame
    .cfi_signal_frame
    .cfi_escape 0x0f, 4, 0x77, 0xa0, 0x01, 0x06 /* the frame address is the saved stack pointer */
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    in_context (8 + \n), \n
    .endr
    in_context 5, 8
    in_context 4, 9
    in_context 6, 10
    in_context 3, 11
    in_context 1, 12
    in_context 0, 13
    in_context 2, 14
    in_context 7, 15
    in_context 16, 16
    nop
    .globl inlay_signal_return
    .hidden inlay_signal_return
inlay_signal_return:
    nopl 0x796c6e49(%rax) /* a mark that other modules' runtimes know it by */
    mov %rsp, %rdi
    call on_signal_return
    jmp *%rax
end inlay_signal_frame

function call_on_stack
    save rbx
    .cfi_rel_offset %rbx, 0
    mov %rsp, %rbx
    .cfi_def_cfa_register %rbx
    lea -512(%rdx), %rsp
    fxsave64 (%rsp)
    mov %rdi, %rax
    mov %rsi, %rdi
    call *%rax
    fxrstor64 (%rsp)
    mov %rbx, %rsp
    .cfi_def_cfa_register %rsp
    restore rbx
    ret
end call_on_stack

    .section .note.GNU-stack, "", @progbits
