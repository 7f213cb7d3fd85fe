/* probe_entry.S: the header, and the copy's two ways into the probes' runtime. The copy has saved the flags. */
#include "abi/probes.h"
#include "abi/x86_64.h"

#include <sys/syscall.h>

#define SAVED_RSP %gs:PROBE_SAVED + 8 * 4
#define ALTERNATE_SIZE %gs:PROBE_ALTERNATE + 8
#define ODD_FLAGS 0x40400 /* direction and alignment check */
#define USES_VECTORS 1
#define SIG_BLOCK 0
#define SIG_SETMASK 2

    .section .inlay.first, "a"
    .globl inlay_header
inlay_header:
    .quad call_probe, serve, notify, inlay_hold_signal
    .quad inlay_code, inlay_code_end, inlay_data, inlay_data_end, inlay_end
    .quad inlay_variables, inlay_variables_size, 0, 0, 0

    .text
/* Calls the probe in rax, on the probes' stack, and changes only rax and the arithmetic flags. */
call_probe:
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r11 /* twice, for alignment */
    push %\register
    .endr
    .set offset, PROBE_ARGUMENTS
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    mov %gs:offset, %\register
    .set offset, offset + 8
    .endr
    pushfq
    pop %r10
    and $ODD_FLAGS, %r10d
    or inlay_header + PROBES_TRAITS, %r10b
    cmpq $0, ALTERNATE_SIZE
    jne 3f
    test $ODD_FLAGS | USES_VECTORS, %r10d
    jnz 2f
    call *%rax
1:  .irp register, r11, r11, r10, r9, r8, rdi, rsi, rdx, rcx
    pop %\register
    .endr
    ret
2:  mov %r10, %gs:PROBE_ODD_FLAGS
    call call_carefully
4:  movq $0, %gs:PROBE_ODD_FLAGS
    jmp 1b
3:  mov %r10, %gs:PROBE_ODD_FLAGS
    mov $call_carefully, %r11d
    call call_from_alternate_stack
    jmp 4b

.macro change_mask how
    mov $SYS_rt_sigprocmask, %eax
    mov $\how, %edi
    mov %rsp, %rsi
    mov %rsp, %rdx
    mov $8, %r10d
    syscall
.endm

/* A handler on the alternate stack may have jumped away. */
.macro check_alternate_stack pointer, scratch
    mov \pointer, \scratch
    sub %gs:PROBE_ALTERNATE, \scratch
    cmp ALTERNATE_SIZE, \scratch
    jb 1f
    movq $0, ALTERNATE_SIZE
1:
.endm

/* Calls r11 on the probes' stack. The kernel would then take the alternate stack to be free, and put the next signal's
 * frame over the running handler's, so signals are blocked meanwhile. */
call_from_alternate_stack:
    push %rbp
    mov %rsp, %rbp
    .irp register, rax, rcx, rdx, rsi, rdi, r11
    push %\register
    .endr
    pushq $-1
    change_mask SIG_BLOCK
    check_alternate_stack %rbp, %rax
    .irp register, r10, r11, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    mov %gs:PROBE_STACK, %rsp
    push %r10
    push %r10
    call *%r11
    pop %r10
    mov %rbp, %rsp
    push %rax
    push %r10
    change_mask SIG_SETMASK
    mov -8(%rbp), %rax
    leave
    ret

/* A handler's stack may be tiny, so the events of signals move to the probes' own, unless they are on it already. */
notify:
    push %rbp
    mov %rsp, %rbp
    cmp $PROBES_FIRST_SIGNAL_EVENT, %edi
    jb 1f
    mov %rsp, %rax
    sub %gs:0, %rax
    cmp $PROBES_STACK_END, %rax
    jb 1f
    mov %gs:PROBE_STACK, %rsp
1:  mov $inlay_notify, %eax
    call call_carefully
    leave
    ret

/* Calls rax as C expects to be called, whatever the flags and the floating-point modes are, and then puts them back. */
call_carefully:
    push %rbp
    mov %rsp, %rbp
    pushfq
    sub $512, %rsp
    and $-16, %rsp
    pushq $0x202
    popfq
    testb $USES_VECTORS, inlay_header + PROBES_TRAITS
    jz 1f
    fxsave64 (%rsp)
    fninit
    ldmxcsr usual_modes
1:  call *%rax
    testb $USES_VECTORS, inlay_header + PROBES_TRAITS
    jz 2f
    fxrstor64 (%rsp)
2:  pushq -8(%rbp)
    popfq
    leave
    ret

/* The buffer is full, or a signal is waiting. r11 says where to go on, and its own value is the first argument. */
serve:
    mov %r11, %gs:PROBE_BACK
    check_alternate_stack %rsp, %r11 /* or this might push onto a stack that is about to overflow */
    mov %gs:PROBE_ARGUMENTS, %r11
serve_again:
    mov %rsp, SAVED_RSP
    lea -X86_RED_ZONE(%rsp), %rsp
    cmpq $0, ALTERNATE_SIZE
    cmove %gs:PROBE_STACK, %rsp
    pushfq
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rsp, rbx, rdx, rcx, rax
    push %\register
    .endr
    mov %rsp, %rdi
    push %rax
    pushq $0x202
    popfq
    mov $inlay_serve, %r11d
    mov $call_from_alternate_stack, %eax
    cmpq $0, ALTERNATE_SIZE
    cmove %r11, %rax
    call *%rax
    .irp register, rax, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\register
    .endr
    popfq
    mov SAVED_RSP, %rsp
    cmpq $0, %gs:PROBE_LIMIT
    .globl inlay_leaving, inlay_left
/* A signal that comes after that comparison finds the thread as good as back in the copy. */
inlay_leaving:
    je serve_again
    jmp *%gs:PROBE_BACK
inlay_left:

    .globl inlay_sigreturn
inlay_sigreturn:
    mov %rdi, %rsp
    mov $SYS_rt_sigreturn, %eax
    syscall

    .section .rodata
    .balign 4
usual_modes:
    .long 0x1f80

    .section .note.GNU-stack, "", @progbits
