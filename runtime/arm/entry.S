/* entry.S: the ways from the copy into the runtime. Each leaves every register and flag as it found them, but for the
 * link register: a check is called with the program's on the stack. */
#include "abi/arm.h"
#include "abi/module.h"
#include "macros.inc"

/* ARM code jumps to the word before such an entry. */
.macro function_for_both name
    .p2align 2
    .arm
    sub pc, pc, #3
    .thumb
    function \name
.endm

/* Calls a C function with the saved registers (Saved, in context.h). */
.macro call_saving_all function
    push {r0-r12, lr}
    mrs r4, apsr
    push {r4}
    mov r0, sp
    mov r5, sp
    bic r1, r0, #7
    mov sp, r1
    bl \function
    add r5, #4
    mov sp, r5
    msr apsr_nzcvqg, r4
    pop {r0-r12, lr}
.endm

/* Gives in r1 where a code pointer leads in the copy, with the help of r0 and r2. */
.macro read_table pointer, outside, empty
    adr r0, .Ldescriptor
    ldr r1, [r0, #ARM_DESCRIPTOR_CODE]
    add r1, r0
    sub r1, \pointer, r1
    ldr r2, [r0, #ARM_DESCRIPTOR_CODE_SIZE]
    cmp r1, r2
    bhs \outside
    ldr r2, [r0, #ARM_DESCRIPTOR_TABLE]
    add r2, r0
    ldr r1, [r2, r1, lsl #2]
    cbz r1, \empty
    add r1, r0
.endm

    .section .inlay.first, "ax"
    .globl inlay_descriptor
    .hidden inlay_descriptor
inlay_descriptor:
.Ldescriptor:
    .zero DESCRIPTOR_SIZE

/* Looks up ip and goes there, for when neither it nor the flags matter. The table's entries count from here. */
function_for_both inlay_fill
.Lorigin:
    push {r0-r2}
    read_table ip, 1f, 2f
    addw ip, r1, #.Lorigin + 1 - .Ldescriptor
1:  pop {r0-r2}
    .globl inlay_leave
    .hidden inlay_leave
inlay_leave:
    bx ip
2:  pop {r0-r2}
    push {ip}
    b inlay_search
end inlay_fill

/* The same for the word that was pushed. */
function_for_both inlay_search
    push {r0-r4}
    mrs r4, apsr
    ldr r3, [sp, #20]
    read_table r3, 1f, 2f
    addw r1, r1, #.Lorigin + 1 - .Ldescriptor
    str r1, [sp, #20]
1:  msr apsr_nzcvq, r4
    pop {r0-r4, pc}
2:  msr apsr_nzcvq, r4
    pop {r0-r4}
    call_saving_all on_search
    pop {pc}
end inlay_search

/* Every call from another module passes here, so the usual case is told without touching the flags: the module is set
 * up, the window belongs to this thread pointer, and the kernel has not just made a signal frame. */
function inlay_check
    push {r0, r1}
    adr r0, .Ldescriptor
    ldr r1, [r0, #DESCRIPTOR_DATA]
    ldr r0, [r0, r1]
    cbz r0, 2f
    mrc p15, 0, r0, c13, c0, 2
    cbz r0, 2f
    sub r0, r0, #ARM_DIRECTORY - WINDOW_CONTROL
    ldr r0, [r0]
    mrc p15, 0, r1, c13, c0, 3
    add r0, r1
    cbnz r0, 2f
    pop {r0, r1}
    push {r0}
    sub r0, r0, #1
    lsr r0, r0, #6
    cbz r0, 3f
1:  pop {r0}
    bx lr
2:  pop {r0, r1}
    call_saving_all on_check
    bx lr
    /* The first argument could be a signal's number. The second word of either frame is 0, unless the sender says
     * otherwise; and then the second argument points to it. */
3:  add r0, sp, #8
    sub r0, r0, r1
    cbz r0, 4f
    add r0, sp, #8
    lsl r0, r0, #20
    cbz r0, 4f
    ldr r0, [sp, #12]
    cbz r0, 4f
    b 1b
4:  pop {r0}
    call_saving_all notice_signal
    bx lr
end inlay_check

function inlay_check_start
    call_saving_all on_start
    bx lr
end inlay_check_start

/* An emulator may not wipe the window of a child, which the quick check counts on. So the result 0 is enough. */
function inlay_check_fork
    cbz r0, 1f
    push {r0}
    movw r0, #(ARM_FIXED_BASE + PROCESS_IS_LIVE(4)) & 0xffff
    movt r0, #(ARM_FIXED_BASE + PROCESS_IS_LIVE(4)) >> 16
    ldrb r0, [r0]
    cbnz r0, 2f
    pop {r0}
1:  call_saving_all on_check
    bx lr
2:  pop {r0}
    bx lr
end inlay_check_fork

/* After a system call. Only a new thread or process gets the result 0 from one that made it. */
function inlay_check_thread
    cbnz r0, 1f
    call_saving_all on_system_call
1:  bx lr
end inlay_check_thread

    .text
/* A handler returns here instead of to its restorer. Unwinders look just before a return address. */
.macro signal_return name, context
    .p2align 2
    .fnstart
    .save {r0-r15}
    .pad #\context + 32
    nop.w
    function \name
    add r0, sp, #\context
    bl on_signal_return
    bx r0
    end \name
    .fnend
.endm

signal_return inlay_signal_return, 0
signal_return inlay_informed_signal_return, 128

/* The assembler asks for this, though the program's own unwinder is the one that runs. */
    .globl __aeabi_unwind_cpp_pr1
    .hidden __aeabi_unwind_cpp_pr1
    .set __aeabi_unwind_cpp_pr1, 0

/* The C library may use the upper half of the vector registers, but they carry no arguments and are never kept. */
function call_on_stack
    .fnstart
    .cantunwind
    push {r4, r5, lr}
    mov r4, sp
    mov sp, r2
    vmrs r5, fpscr
    vpush {d0-d7}
    mov r2, r0
    mov r0, r1
    blx r2
    vpop {d0-d7}
    vmsr fpscr, r5
    mov sp, r4
    pop {r4, r5, pc}
end call_on_stack

/* Not every processor can divide, and there is no library. Gives the quotient and the remainder. */
function __aeabi_uidivmod
    movs r2, #0
    movs r3, #32
1:  adds r0, r0, r0
    adcs r2, r2, r2
    it cc
    cmpcc r2, r1
    itt cs
    subcs r2, r2, r1
    addcs r0, r0, #1
    subs r3, #1
    bne 1b
    mov r1, r2
    bx lr
    .fnend
end __aeabi_uidivmod
