/* probe_entry.S: the header, and the way from the copy into the probes' runtime. */
#include "abi/firmware.h"
#include "abi/probes.h"
#include "runtime/arm/probe_entry.inc"

#define KEPT_ON_STACK 40

.macro find_window register
    ldr \register, =inlay_places
    ldr \register, [\register]
.endm

/* Between the scratch that r0 points to and the registers from r4 to r12. */
.macro move_registers operation
    .irp n, 4, 5, 6, 7, 8, 9, 10, 11, 12
    \operation r\n, [r0, #PROBE_SAVED + 8 * \n]
    .endr
.endm

/* Between the scratch that r4 points to and what is on the firmware's stack: r0 to r3, and the link register. */
.macro move_pushed from_stack
    .irp n, 0, 1, 2, 3, 14
    .set pushed_at, 4 * (\n - \n / 14 * 10)
    .if \from_stack
    ldr r0, [sp, #pushed_at]
    str r0, [r4, #PROBE_SAVED + 8 * \n]
    .else
    ldr r0, [r4, #PROBE_SAVED + 8 * \n]
    str r0, [sp, #pushed_at]
    .endif
    .endr
.endm

    probe_header stop, inlay_notify, 0
    .globl inlay_places
inlay_places:
    .zero FIRMWARE_PROBES_SIZE

/* The copy has pushed its link register. Code without privileges reads the mask as 0, whatever it has tried. */
function stop
    push {r0-r3}
    mrs r1, apsr
    mrs r2, primask
    cpsid i
    mrs r3, primask
    cmp r3, #0
    beq 2f
    find_window r0
    ldr r3, [r0, #PROBE_BACK]
    cmp r3, #0
    bne 2f
    str lr, [r0, #PROBE_BACK]
    str r1, [r0, #PROBE_FLAGS]
    move_registers str
    mov r4, r0
    mov r5, r2
    move_pushed from_stack=1
    add r0, sp, #20
    str r0, [r4, #PROBE_SAVED + 8 * 13]
    find_script r0
    ldr r1, =inlay_stop
    bl inlay_call_on_stack
    move_pushed from_stack=0
    mov r0, r4
    mov r2, r5
    move_registers ldr
    ldr r1, [r0, #PROBE_FLAGS]
    ldr lr, [r0, #PROBE_BACK]
    movs r3, #0
    str r3, [r0, #PROBE_BACK]
1:  msr apsr_nzcvq, r1
    msr primask, r2
    pop {r0-r3}
    bx lr
2:  push {r1, r2, ip, lr}
    find_script r0
    bl inlay_pass
    pop {r1, r2, ip, lr}
    b 1b
end stop

/* Swaps ARMv8-M's two stack limits with r4 and r5, if the processor has them. Changes r2 and r3. */
.macro swap_limits
    ldr r2, =inlay_has_stack_limits
    ldrb r2, [r2]
    cbz r2, 9f
    .arch armv8-m.main
    mrs r2, msplim
    mrs r3, psplim
    msr msplim, r4
    msr psplim, r5
    .arch armv7-m
    mov r4, r2
    mov r5, r3
9:
.endm

/* The probes' stack may lie below the limit for the firmware's, so there is none meanwhile. */
function inlay_call_on_stack
    push {r4, r5}
    movs r4, #0
    movs r5, #0
    swap_limits
    find_window r2
    ldr r2, [r2, #PROBE_STACK]
    mov r3, sp
    mov sp, r2
    push {r3-r11, lr}
    blx r1
3:  pop {r3-r11, lr}
    mov sp, r3
    swap_limits
    pop {r4, r5}
    bx lr
end inlay_call_on_stack

function inlay_abandon_stack
    find_window r2
    ldr r2, [r2, #PROBE_STACK]
    sub r2, #KEPT_ON_STACK
    mov sp, r2
    b 3b
end inlay_abandon_stack
    .ltorg

    compiler_support
