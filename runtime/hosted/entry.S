/* entry.S: into the hosted runtime, and out again. See abi/hosted.h for how the copy arrives. */
#include "abi/hosted.h"
#include "abi/x86_64.h"
#include "macros.inc"

#include <sys/syscall.h>

#define SAVED(number) %gs:SAVED_REGISTERS + 8 * (number)
#define SAVED_RCX SAVED(1)
#define SAVED_RSP SAVED(4)
#define SAVED_R11 SAVED(11)
#define SIG_BLOCK 0
#define SIG_UNBLOCK 1

/* Applies a macro to every register but rcx, rsp and r11, with its number. */
.macro for_other_registers action
    \action rax, 0
    \action rdx, 2
    \action rbx, 3
    \action rbp, 5
    \action rsi, 6
    \action rdi, 7
    .irp n, 8, 9, 10, 12, 13, 14, 15
    \action r\n, \n
    .endr
.endm

.macro store register, number
    mov %\register, SAVED(\number)
.endm

.macro load register, number
    mov SAVED(\number), %\register
.endm

/* Changes no flag, and leaves them all in r11. */
.macro change_mask how
    mov $SYS_rt_sigprocmask, %eax
    mov $\how, %edi
    mov $8, %r10d
    syscall
.endm

    .section .inlay.first, "ax"
/* From the bootstrap code, with its Bootstrap in rbx and the session's file in r8. */
function inlay_start
    mov %rbx, %rdi
    mov %r8, %rsi
    mov %rsp, %rdx
    call start
end inlay_start

    .text
/* The supervisor copies this into a process that has just called exec, with a Bootstrap (abi/session.h) after it. */
function inlay_bootstrap
    lea 2f(%rip), %rbx
    mov $SYS_open, %eax
    lea 32(%rbx), %rdi
    mov $2, %esi /* O_RDWR */
    syscall
    mov %rax, %r8
    mov $SYS_mmap, %eax
    movabs $HOSTED_ZONE, %rdi
    mov 8(%rbx), %rsi
    mov $5, %edx  /* PROT_READ | PROT_EXEC */
    mov $2, %r10d /* MAP_PRIVATE */
    mov (%rbx), %r9
    syscall
    test %rax, %rax
    js 1f
    jmp *%rax
1:  mov $SYS_exit_group, %eax
    mov $125, %edi
    syscall
    .balign 8
2:
end inlay_bootstrap

.macro from_stack_slots name, excess
function \name
    mov X86_SLOT_RCX + \excess(%rsp), %r11
    mov %r11, SAVED(10)
    mov X86_SLOT_R11 + \excess(%rsp), %r11
    mov %r11, SAVED_R11
.endm

from_stack_slots enter_by_call, 8
    jmp enter_in_window
end enter_by_call

/* The return predictor has an entry for this return, which must be used up. */
from_stack_slots enter_by_return, 0
    lea enter_in_window(%rip), %r11
    push %r11
    ret $8
end enter_by_return

.macro take_target
    mov %rcx, SAVED_RCX
    mov %r10, %rcx
    mov SAVED(10), %r10
    mov $ENTRY_JUMP, %r11d
.endm

enter_for_stale:
    mov $ENTRY_STALE, %r11d
    jmp 1f
enter_by_return_apart:
    lea 8(%rsp), %rsp
enter_apart:
    take_target
1:  mov %rsp, SAVED_RSP
    mov %gs:SAVED_STACK, %rsp
    jmp 2f

/* Other code keeps to its own stack: the kernel goes by the stack pointer to see if the alternate one is in use. */
from_stack_slots enter_by_jump, 0
enter_in_window:
    take_target
enter_lightly:
    mov %rsp, SAVED_RSP
    lea -X86_RED_ZONE(%rsp), %rsp
2:  for_other_registers store
    pushfq
    popq %gs:SAVED_FLAGS
    mov %r11, %rbx
    mov %rcx, %rbp
work_lightly:
    and $-16, %rsp
    make_flags_plain
    mov %ebx, %edi
    mov %rbp, %rsi
    call on_light_entry
    test %al, %al
    jnz inlay_resume
    call block_all_signals
work_heavily:
    mov %gs:SAVED_STACK, %rsp
    make_flags_plain
    mov %ebx, %edi
    mov %rbp, %rsi
    call on_heavy_entry
end enter_by_jump

.macro block_all
    lea all_signals(%rip), %rsi
    mov %gs:SAVED_SELF, %rdx
    lea SAVED_MASK - SAVED_REGISTERS(%rdx), %rdx
    change_mask SIG_BLOCK
.endm

function block_all_signals
    block_all
    ret
end block_all_signals

/* For a call that is always watched, the program's stack is not touched: it may be the one that unmaps it. */
function enter_for_system_call
    mov %rcx, %r11
    movzwl %ax, %ecx
    movzbl HOSTED_WATCHED_CALLS(%rcx), %ecx
    lea -WATCHED_ALWAYS(%rcx), %ecx
    jrcxz 1f
    mov %r11, %rcx
    mov $ENTRY_SYSTEM, %r11d
    jmp enter_lightly
1:  for_other_registers store
    mov %rsp, SAVED_RSP
    mov %r11, %rbp
    block_all
    mov %r11, %gs:SAVED_FLAGS
    mov $ENTRY_SYSTEM, %ebx
    jmp work_heavily
end enter_for_system_call

.irp entry, 8, 9, 10
enter_for_\entry:
    mov $\entry, %r11d
    jmp enter_lightly
.endr

function inlay_go_to
    mov $ENTRY_JUMP, %ebx
    mov %rdi, %rbp
    jmp work_lightly
end inlay_go_to

/* From inlay_leaving to inlay_left the saved registers are the whole truth, so a signal can be taken. */
function inlay_resume
    pushq %gs:SAVED_FLAGS
    popfq
    mov SAVED_RSP, %rsp
    .globl inlay_leaving, inlay_left
    .hidden inlay_leaving, inlay_left
inlay_leaving:
    mov %gs:SAVED_PUT_OFF, %rcx
    jrcxz 2f
    mov %gs:SAVED_STACK, %rsp
    make_flags_plain
    call deliver_put_off
2:  mov %gs:SAVED_DEFERRED, %rcx
    jrcxz 1f
    mov %gs:SAVED_SELF, %rsi
    lea SAVED_DEFERRED - SAVED_REGISTERS(%rsi), %rsi
    mov $0, %edx
    change_mask SIG_UNBLOCK
    movq $0, %gs:SAVED_DEFERRED
1:  for_other_registers load
    mov SAVED_RCX, %rcx
    mov SAVED_R11, %r11
    jmp *%gs:SAVED_NEXT
inlay_left:
end inlay_resume

/* The kernel's handler for every signal that the program handles. */
function inlay_signal
    make_flags_plain
    mov %edi, %ebx
    mov %edi, %esi
    mov %rsp, %rdi
    sub $8, %rsp
    call on_signal
    add $8, %rsp
    lea 8(%rsp), %rdi
    test %rax, %rax
    jz inlay_sigreturn
    mov %rdi, %rdx
    lea X86_CONTEXT_SIZE(%rdx), %rsi
    mov %ebx, %edi
    jmp *%rax
end inlay_signal

function inlay_sigreturn
    mov %rdi, %rsp
    mov $SYS_rt_sigreturn, %eax
    syscall
end inlay_sigreturn

function inlay_clone
    mov %rsi, %r9
    mov (%rdi), %rax
    mov 16(%rdi), %rsi
    mov 24(%rdi), %rdx
    mov 32(%rdi), %r10
    mov 40(%rdi), %r8
    mov 8(%rdi), %rdi
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  mov %r9, %rdi
    call start_child
end inlay_clone

/* A signal that is put off before the call sends the thread back to the start. */
function inlay_exec
    .globl inlay_exec_call
    .hidden inlay_exec_call
    load rax, 0
    load rdi, 7
    load rsi, 6
    load rdx, 2
    load r10, 10
    load r8, 8
    cmpq $0, %gs:SAVED_PUT_OFF
    jne 1f
inlay_exec_call:
    syscall
1:  ret
end inlay_exec

function inlay_exit
    movl $1, (%rdi)
    mov %rsi, %rdi
    mov $SYS_exit, %eax
    syscall
end inlay_exit

    .section .rodata
    .balign 8
all_signals:
    .quad -1
    .globl inlay_entries
    .hidden inlay_entries
inlay_entries:
    .irp entry, by_jump, by_call, by_return, in_window, apart, by_return_apart, for_stale, for_system_call, for_8, for_9, for_10
    .long enter_\entry - .
    .endr

    .section .note.GNU-stack, "", @progbits
