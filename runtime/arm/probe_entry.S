/* probe_entry.S: the header, and the ways into the probes' runtime. */
#include "abi/arm.h"
#include "abi/module.h"
#include "abi/probes.h"
#include "probe_entry.inc"
#include "runtime/script/stop.inc"

#include <sys/syscall.h>

#define CONTEXT_PC 92 /* the status register follows it */
#define INFO_SIZE 128

.macro find_window register
    mrc p15, 0, \register, c13, c0, 2
    sub \register, \register, #ARM_DIRECTORY
.endm

/* Between the scratch that r0 points to and the registers from r1 to r12. */
.macro move_registers operation
    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    \operation r\n, [r0, #PROBE_SAVED + 8 * \n]
    .endr
.endm

    probe_header stop, notify, inlay_hold_signal

/* The copy has pushed r0 and its link register. */
function stop
    find_window r0
    move_registers str
    pop {r1}
    ldr r2, [sp]
    add r3, sp, #4
    mrs r4, apsr
    str r1, [r0, #PROBE_SAVED]
    str r2, [r0, #PROBE_SAVED + 8 * 14]
    str r3, [r0, #PROBE_SAVED + 8 * 13]
    str r4, [r0, #PROBE_FLAGS]
    str lr, [r0, #PROBE_BACK]
    mov r4, r0
    mov r5, sp
    bic r1, r5, #7
    mov sp, r1
    try_stack str r0, [sp, #-STOP_DEPTH]
    find_script r0
1:  bl inlay_stop
    .globl inlay_leaving, inlay_left
/* A signal that comes after this finds the thread as good as back in the copy. */
inlay_leaving:
    ldr r0, [r4, #PROBE_LIMIT]
    cmp r0, #0
    beq 1b
    mov sp, r5
    mov r0, r4
    ldr r1, [r0, #PROBE_FLAGS]
    msr apsr_nzcvqg, r1
    ldr r1, [r0, #PROBE_SAVED + 8 * 14]
    str r1, [sp]
    ldr lr, [r0, #PROBE_BACK]
    move_registers ldr
    ldr r0, [r0, #PROBE_SAVED]
    bx lr
inlay_left:
end stop

/* A handler's stack may be tiny, so the events of signals move to the probes' own, unless they are on it already. */
function notify
    push {r0-r4, lr}
    mov r2, sp
    cmp r0, #PROBES_FIRST_SIGNAL_EVENT
    blo 1f
    find_window r3
    sub r0, r2, r3
    ldr r1, =PROBES_STACK_END
    cmp r0, r1
    it hs
    ldrhs r2, [r3, #PROBE_STACK]
1:  mov r0, sp
    ldr r1, =unpack_event
    bl inlay_call_keeping_vectors
    add sp, #16
    pop {r4, pc}
end notify

function unpack_event
    ldm r0, {r0-r3}
    b inlay_notify
end unpack_event

/* The new stack may start where this one is. */
.macro change_stack
    push {r4, r5, lr}
    mov r4, sp
    sub r2, #16
    bic r2, #7
    mov sp, r2
.endm

function inlay_call_on_stack
    change_stack
    blx r1
    mov sp, r4
    pop {r4, r5, pc}
end inlay_call_on_stack

/* Probes are compiled for sixteen registers, of which they keep the upper eight themselves. */
function inlay_call_keeping_vectors
    change_stack
    vmrs r5, fpscr
    vpush {d0-d7}
    movs r2, #0
    vmsr fpscr, r2
    blx r1
    vpop {d0-d7}
    vmsr fpscr, r5
    mov sp, r4
    pop {r4, r5, pc}
end inlay_call_keeping_vectors

/* The Thumb bit goes from the PC to the status register. */
function inlay_sigreturn
    mov sp, r0
    mov r7, r1
    cmp r7, #SYS_rt_sigreturn
    it eq
    addeq r0, #INFO_SIZE
    ldrd r2, r3, [r0, #CONTEXT_PC]
    bfi r3, r2, #5, #1
    bic r2, #1
    strd r2, r3, [r0, #CONTEXT_PC]
    svc #0
end inlay_sigreturn
    .ltorg

    compiler_support
