/* probe_entry.S: the header, and the ways into the probes' runtime. They read the real thread pointer, so they lie
 * outside the code that `inlay` patches. */
#include "abi/probes.h"
#include "abi/risc.h"
#include "runtime/aarch64/macros.inc"
#include "runtime/probe/header.inc"
#include "runtime/script/stop.inc"

.macro find_window
    mrs x28, tpidr_el0
    cbz x28, 9f
    ldr x28, [x28, RISC_WINDOW_IN_BLOCK]
9:
.endm

    probe_header stop, notify, hold_signal

/* The copy has made a frame for its link register. A jump follows its call, and then the script. */
stop:
    str x28, [sp, RISC_FRAME_SECOND]
    find_window
    move_registers stp, x28, PROBE_SAVED
    ldp x1, x0, [sp]
    add x2, sp, RISC_FRAME
    mrs x3, nzcv
    stp x0, x29, [x28, PROBE_SAVED + 8 * 28]
    stp x1, x2, [x28, PROBE_SAVED + 8 * 30]
    str x3, [x28, PROBE_FLAGS]
    str x30, [x28, PROBE_BACK]
    try_stack stur xzr, [sp, -STOP_DEPTH]
    add x0, x30, 4
1:  bl inlay_stop
    .globl inlay_leaving, inlay_left
/* A signal that comes after this finds the thread as good as back in the copy. */
inlay_leaving:
    ldr x0, [x28, PROBE_LIMIT]
    cbz x0, 1b
    ldr x0, [x28, PROBE_FLAGS]
    msr nzcv, x0
    ldp x29, x0, [x28, PROBE_SAVED + 8 * 29]
    str x0, [sp, RISC_FRAME_FIRST]
    ldr x30, [x28, PROBE_BACK]
    move_registers ldp, x28, PROBE_SAVED
    ldr x28, [x28, PROBE_SAVED + 8 * 28]
    ret
inlay_left:

hold_signal:
    stp x28, x30, [sp, -16]!
    find_window
    bl inlay_hold_signal
    ldp x28, x30, [sp], 16
    ret

/* A handler's stack may be tiny, so the events of signals move to the probes' own, unless they are on it already. */
notify:
    stp x28, x30, [sp, -48]!
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    find_window
    mov x2, sp
    cmp w0, PROBES_FIRST_SIGNAL_EVENT
    b.lo 1f
    sub x0, x2, x28
    cmp x0, PROBES_STACK_END
    b.lo 1f
    ldr x2, [x28, PROBE_STACK]
1:  add x0, sp, 16
    adr x1, unpack_event
    bl inlay_call_keeping_vectors
    ldp x28, x30, [sp], 48
    ret

unpack_event:
    ldp x2, x3, [x0, 16]
    ldp x0, x1, [x0]
    b inlay_notify

    .globl inlay_call_on_stack, inlay_call_keeping_vectors, inlay_sigreturn
inlay_call_on_stack:
    mov x3, sp
    sub x2, x2, 16
    stp x3, x30, [x2]
    mov sp, x2
    blr x1
    ldp x3, x30, [sp]
    mov sp, x3
    ret

inlay_call_keeping_vectors:
    mov x3, sp
    sub sp, x2, VECTORS_SIZE + 32
    add x2, sp, VECTORS_SIZE
    mrs x4, fpcr
    mrs x5, fpsr
    stp x3, x30, [x2]
    stp x4, x5, [x2, 16]
    move_vectors st1, x3
    msr fpcr, xzr
    blr x1
    move_vectors ld1, x2
    ldp x3, x30, [x2]
    ldp x4, x5, [x2, 16]
    msr fpcr, x4
    msr fpsr, x5
    mov sp, x3
    ret

inlay_sigreturn:
    mov sp, x0
    mov x8, x1
    svc 0

    .section .note.GNU-stack, "", %progbits
