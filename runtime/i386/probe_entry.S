/* probe_entry.S: the header, and the ways into the probes' runtime. One reads the real thread pointer, so they lie
 * outside the code that `inlay` patches. */
#include "abi/probes.h"
#include "runtime/i386/macros.inc"
#include "runtime/probe/header.inc"
#include "runtime/script/stop.inc"

#include <sys/syscall.h>

#define JUMP_SIZE 5
#define USES_VECTORS 1

.macro for_registers direction
    .set offset, PROBE_SAVED
    .irp register, eax, ecx, edx, ebx, esp, ebp, esi, edi
    .ifc \direction, store
    mov %\register, %fs:offset
    .else
    mov %fs:offset, %\register
    .endif
    .set offset, offset + 8
    .endr
.endm

    probe_header stop, notify, inlay_hold_signal

/* A jump follows the copy's call, and then the script. */
stop:
    pop %fs:PROBE_BACK
    for_registers store
    pushf
    pop %eax
    mov %eax, %fs:PROBE_FLAGS
    try_stack mov %eax, -STOP_DEPTH(%esp)
    and $ODD_FLAGS, %eax
    mov %eax, %fs:PROBE_ODD_FLAGS
    jz 1f
    push $PLAIN_FLAGS
    popf
1:  mov %fs:PROBE_BACK, %eax
    add $JUMP_SIZE, %eax
2:  push %eax
    call inlay_stop
    .globl inlay_leaving, inlay_left
/* A signal that comes after this finds the thread as good as back in the copy. */
inlay_leaving:
    mov %fs:PROBE_LIMIT, %eax
    test %eax, %eax
    jz 2b
    for_registers load
    push %fs:PROBE_BACK
    push %fs:PROBE_FLAGS
    popf
    ret
inlay_left:

/* A handler's stack may be tiny, so the events of signals move to the probes' own, unless they are on it already. */
notify:
    mov %esp, %edx
    cmpl $PROBES_FIRST_SIGNAL_EVENT, 4(%esp)
    jb 1f
    mov %esp, %eax
    sub %fs:0, %eax
    cmp $PROBES_STACK_END, %eax
    jb 1f
    mov %fs:PROBE_STACK, %edx
1:  lea 4(%esp), %eax
    lea -16(%edx), %edx
    push %edx
    push $unpack_event
    push %eax
    call inlay_call_keeping_vectors
    add $12, %esp
    ret

unpack_event:
    mov 4(%esp), %eax
    sub $12, %esp
    .irp offset, 12, 8, 4, 0
    push \offset(%eax)
    .endr
    call inlay_notify
    add $28, %esp
    ret

/* Leaves the argument in eax and the function in ecx, and moves to the new stack. That may lie just below this one. */
.macro change_stack
    push %ebp
    mov %esp, %ebp
    mov 8(%ebp), %eax
    mov 12(%ebp), %ecx
    mov 16(%ebp), %edx
    sub $16, %edx
    and $-16, %edx
    mov %edx, %esp
.endm

.macro call_with_eax
    sub $12, %esp
    push %eax
    call *%ecx
    add $16, %esp
.endm

    .globl inlay_call_on_stack, inlay_call_keeping_vectors, inlay_sigreturn, inlay_program_thread_pointer
inlay_call_on_stack:
    change_stack
    call_with_eax
    leave
    ret

inlay_call_keeping_vectors:
    testb $USES_VECTORS, inlay_header + PROBES_TRAITS
    jz inlay_call_on_stack
    change_stack
    sub $512, %esp
    fxsave (%esp)
    fninit
    ldmxcsr usual_modes
    call_with_eax
    fxrstor (%esp)
    leave
    ret

/* A handler's return would have popped one word, and the plain frame's restorer one more. */
inlay_sigreturn:
    mov 4(%esp), %ecx
    mov 8(%esp), %eax
    lea 4(%ecx), %esp
    cmp $SYS_rt_sigreturn, %eax
    je 1f
    pop %ecx
1:  int $0x80

inlay_program_thread_pointer:
    mov %gs:0, %eax
    ret

    .balign 4
usual_modes:
    .long 0x1f80

    .section .note.GNU-stack, "", @progbits
