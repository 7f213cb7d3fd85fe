/* entry.S: the ways from the copy into the runtime. Each leaves every register and flag as it found them. */
#include "abi/firmware.h"
#include "runtime/function.inc"

    .syntax unified
    .thumb
    .cfi_sections .debug_frame

/* Calls a C function with r0 as it is, on a stack that is aligned for it. */
.macro call_saving_all function
    push {r0-r5, ip, lr}
    mrs r4, apsr
    mov r5, sp
    bic r1, r5, #7
    mov sp, r1
    bl \function
    mov sp, r5
    msr apsr_nzcvq, r4
    pop {r0-r5, ip, pc}
.endm

    .section .inlay.first, "ax"
    .balign 8
    .globl inlay_descriptor
    .hidden inlay_descriptor
inlay_descriptor:
    .zero FIRMWARE_DESCRIPTOR_SIZE

    .text
/* The target is in ip. */
function inlay_fill
    push {ip}
    b inlay_search
end inlay_fill

/* It is on top of the stack. */
function inlay_search
    push {r0-r4, ip, lr}
    mrs r4, apsr
    ldr r0, [sp, #28]
    bl look_up
    str r0, [sp, #28]
    msr apsr_nzcvq, r4
    pop {r0-r4, ip, lr}
    pop {pc}
end inlay_search

function inlay_check_start
    call_saving_all on_reset
end inlay_check_start

function inlay_semihosting
    call_saving_all on_semihosting
end inlay_semihosting

function inlay_dump
    call_saving_all on_dump
end inlay_dump

/* A handler is starting, and has pushed its lr. It may add to a counter that the interrupted code has just loaded, so that
 * code is sent back to the load. It is known by its three instructions (src/target/arm/count.c):
 *
 *     ldr.w r, [b, #n];  sub r, r, #-1;  str.w r, [b, #n] */
function inlay_check
    push {r0-r4, lr}
    mrs r4, apsr
    ldr r1, [sp, #24]
    add r0, sp, #28
    tst r1, #4
    it ne
    mrsne r0, psp
    ldr r2, 4f
5:  add r2, pc
    ldr r1, [r2, #FIRMWARE_DESCRIPTOR_PROBES]
    cbz r1, 6f
    push {r0, r2, ip}
    bl on_exception
    pop {r0, r2, ip}
6:  ldr r1, [r0, #24]
    ldrd r2, r3, [r2, #FIRMWARE_DESCRIPTOR_COPY]
    subs r2, r1, r2
    cmp r2, r3
    bhs 3f
    ldrh r2, [r1]
    lsrs r2, r2, #4
    movw r3, #0xf8c
    cmp r2, r3
    it eq
    subeq r1, #4
    /* Now r1 would be at the addition. Code is read by halves, as the firmware may trap unaligned loads. */
    ldrh r2, [r1, #2]
    bic r2, #0x0f00
    movw r3, #0x30ff
    cmp r2, r3
    bne 3f
    ldrh r2, [r1]
    bic r2, #0x1f
    movw r3, #0xf1a0
    cmp r2, r3
    bne 3f
    ldrh r2, [r1, #-2]
    ldrh r3, [r1, #6]
    cmp r2, r3
    bne 3f
    ldrh r2, [r1, #-4]
    ldrh r3, [r1, #4]
    subs r2, r3
    cmp r2, #0x10
    bne 3f
    subs r1, #4
    str r1, [r0, #24]
3:  msr apsr_nzcvq, r4
    pop {r0-r4, pc}
    .balign 4
4:  .word inlay_descriptor - (5b + 4)
end inlay_check
