/* entry.S: the ways from the copy into the runtime. Each leaves every register and flag as it found them. */
#include "abi/i386.h"
#include "runtime/i386/macros.inc"

#define RICH_CONTEXT 144  /* offsets in the frames of context.h */
#define RICH_INFO 16
#define PLAIN_DS 20
#define MOST_SIGNALS 64

/* Calls a C function with the saved registers (Saved, in entries.c). */
.macro call_saving_all function
    pushf
    .cfi_adjust_cfa_offset 4
    save eax, ecx, edx, ebx
    mov %esp, %ebx
    .cfi_def_cfa_register %ebx
    and $-16, %esp
    sub $12, %esp
    push %ebx
    testl $ODD_FLAGS, 16(%ebx)
    jz 9f
    push $PLAIN_FLAGS
    popf
9:  call \function
    mov %ebx, %esp
    .cfi_def_cfa_register %esp
    restore ebx, edx, ecx, eax
    popf
    .cfi_adjust_cfa_offset -4
.endm

/* No register is free to jump through, so it returns to the target; the call keeps the return predictor in step. */
.macro go_to_pushed
    call 1f
    int3
1:  .cfi_adjust_cfa_offset 4
    lea 4(%esp), %esp
    .cfi_adjust_cfa_offset -4
    ret
.endm

    .section .inlay.first, "ax"
    .globl inlay_descriptor
    .hidden inlay_descriptor
inlay_descriptor:
    .zero DESCRIPTOR_SIZE

    .text
function inlay_fill
    pushl %fs:I386_LOOKED_UP
    .cfi_adjust_cfa_offset 4
    call_saving_all on_fill
    go_to_pushed
end inlay_fill

/* The copy tests for addresses outside the module itself. */
function inlay_leave
    ud2
end inlay_leave

function inlay_search
    .cfi_adjust_cfa_offset 4
    call_saving_all on_search
    go_to_pushed
end inlay_search

function inlay_escape
    call_saving_all on_escape
    ret
end inlay_escape

/* Every call from another module passes here, so the usual case is told quickly: the kernel has not just made a signal
 * frame, the module is set up, and the window belongs to this thread pointer. A rich frame is known by the pointers in
 * ecx and edx. QEMU sets no register for a plain one, so that is known by its segments, unless they would lie on a
 * page that may not be there. A false alarm costs a system call, so each needs more than one sign. */
    .p2align 5
function inlay_check
    save eax
    lahf
    seto %al
    save ecx
    .set program, 12
    sub %esp, %ecx
    cmp $program + RICH_CONTEXT, %ecx
    je .Lmaybe_rich
    lea program + PLAIN_DS(%esp), %ecx
    test $0xfe0, %ecx
    jz .Lnear_page_end
    mov %ds, %ecx
    cmp %ecx, program + PLAIN_DS(%esp)
    je .Lmaybe_plain
.Lno_signal:
    mov %fs, %ecx
    jecxz .Lcheck_slowly
    call 1f
1:  .cfi_adjust_cfa_offset 4
    pop %ecx
    .cfi_adjust_cfa_offset -4
    add inlay_descriptor + DESCRIPTOR_DATA - 1b(%ecx), %ecx
    cmpl $0, inlay_descriptor - 1b(%ecx)
    je .Lcheck_slowly
    mov %gs:0, %ecx
    add %fs:WINDOW_CONTROL, %ecx
    jnz .Lcheck_slowly
    .cfi_remember_state
    restore ecx
    cmp $-127, %al
    sahf
    restore eax
    ret
    .cfi_restore_state
.Lmaybe_rich:
    lea program + RICH_INFO(%esp), %ecx
    cmp %ecx, %edx
    jmp 2f
.Lnear_page_end:
    mov 4(%esp), %ecx
    dec %ecx
    cmp $MOST_SIGNALS, %ecx
    jae .Lno_signal
    mov (%esp), %ecx
    or %edx, %ecx
    jmp 2f
.Lmaybe_plain:
    cmp %ecx, program + PLAIN_DS - 4(%esp)
2:  jne .Lno_signal
.Lcheck_slowly:
    restore ecx
    cmp $-127, %al
    sahf
    restore eax
    call_saving_all on_check
    ret
end inlay_check

function inlay_check_start
    call_saving_all on_start
    ret
end inlay_check_start

function inlay_check_thread
    call_saving_all on_new_task
    ret
end inlay_check_thread

/* A number of up to 13 bits, as two bytes of SLEB128. */
#define TWO_BYTES(number) ((number) & 0x7f) | 0x80, (number) >> 7

/* A signal handler returns here instead of to its restorer, with its context at `context` above the stack pointer.
 * Unwinders look one byte before a return address. */
.macro signal_return name, is_rich, context
function \name\()_frame
    .cfi_signal_frame
    .cfi_escape 0x0f, 4, 0x74, TWO_BYTES(\context + 28), 0x06 /* the frame address is the saved stack pointer */
    .irp dwarf, 0, 1, 2, 3, 5, 6, 7
    .cfi_escape 0x10, \dwarf, 3, 0x74, TWO_BYTES(\context + 44 - 4 * \dwarf)
    .endr
    .cfi_escape 0x10, 8, 3, 0x74, TWO_BYTES(\context + 56)
    nop
    .globl \name
    .hidden \name
\name:
    nopl 0x796c6e49(%eax) /* a mark that other modules' runtimes know it by */
    lea -4(%esp), %eax
    mov $\is_rich, %edx
    call return_from_handler
    jmp *%eax
end \name\()_frame
.endm

signal_return inlay_plain_return, 0, 4
signal_return inlay_rich_return, 1, (RICH_CONTEXT + 16)

function return_from_handler
    sub $4, %esp
    .cfi_adjust_cfa_offset 4
    save edx, eax
    call on_signal_return
    add $12, %esp
    .cfi_adjust_cfa_offset -12
    ret
end return_from_handler

function call_on_stack
    save ebx
    mov %esp, %ebx
    .cfi_def_cfa_register %ebx
    mov 16(%ebx), %esp
    sub $512, %esp
    fxsave (%esp)
    sub $12, %esp
    pushl 12(%ebx)
    call *8(%ebx)
    fxrstor 16(%esp)
    mov %ebx, %esp
    .cfi_def_cfa_register %esp
    restore ebx
    ret
end call_on_stack

    .section .note.GNU-stack, "", @progbits
