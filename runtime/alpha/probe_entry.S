/* probe_entry.S: the header, and the ways into the probes' runtime. They read the real thread pointer, so they lie
 * outside the code that `inlay` patches. */
#include "abi/probes.h"
#include "abi/risc.h"
#include "runtime/alpha/macros.inc"
#include "runtime/probe/header.inc"
#include "runtime/script/stop.inc"

#define ALL_BUT_THREE 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 27, 28, 29

/* Changes v0 too. */
.macro find_window
    call_pal 0x9e
    mov $0, $14
    beq $0, 8f
    ldq $14, RISC_WINDOW_IN_BLOCK($0)
8:
.endm

    probe_header stop, notify, hold_signal

/* The copy has made a frame for its link register. A jump follows its call, and then the script. */
stop:
    stq $14, RISC_FRAME_SECOND($30)
    stq $0, 16($30)
    find_window
    move_registers stq, , $14, PROBE_SAVED, ALL_BUT_THREE
    ldq $0, 16($30)
    ldq $1, RISC_FRAME_SECOND($30)
    ldq $2, RISC_FRAME_FIRST($30)
    lda $3, RISC_FRAME($30)
    stq $0, PROBE_SAVED($14)
    stq $1, PROBE_SAVED + 8 * 14($14)
    stq $2, PROBE_SAVED + 8 * 26($14)
    stq $3, PROBE_SAVED + 8 * 30($14)
    stq $26, PROBE_BACK($14)
    try_stack stq $31, -STOP_DEPTH($30)
    lda $16, 4($26)
1:  call_c inlay_stop
    .globl inlay_leaving, inlay_left
/* A signal that comes after this finds the thread as good as back in the copy. */
inlay_leaving:
    ldq $16, PROBE_LIMIT($14)
    beq $16, 1b
    ldq $0, PROBE_SAVED + 8 * 26($14)
    stq $0, RISC_FRAME_FIRST($30)
    ldq $26, PROBE_BACK($14)
    move_registers ldq, , $14, PROBE_SAVED, 0, ALL_BUT_THREE, 14
    ret
inlay_left:

hold_signal:
    lda $30, -16($30)
    stq $14, 0($30)
    stq $26, 8($30)
    find_window
    call_c inlay_hold_signal
    ldq $14, 0($30)
    ldq $26, 8($30)
    lda $30, 16($30)
    ret

/* A handler's stack may be tiny, so the events of signals move to the probes' own, unless they are on it already. */
notify:
    lda $30, -48($30)
    move_registers stq, , $30, -128, 16, 17, 18, 19
    stq $14, 32($30)
    stq $26, 40($30)
    find_window
    mov $30, $18
    cmplt $16, PROBES_FIRST_SIGNAL_EVENT, $0
    bne $0, 1f
    subq $30, $14, $0
    ldah $1, PROBES_STACK_END >> 16($31)
    cmpult $0, $1, $0
    bne $0, 1f
    ldq $18, PROBE_STACK($14)
1:  mov $30, $16
    br $17, 2f
    move_registers ldq, , $16, -128, 19, 18, 17, 16
    br $29, 3f
3:  ldgp $29, 0($29)
    br inlay_notify !samegp
2:  bsr $26, inlay_call_keeping_vectors
    ldq $14, 32($30)
    ldq $26, 40($30)
    lda $30, 48($30)
    ret

    .globl inlay_call_on_stack, inlay_call_keeping_vectors, inlay_sigreturn
    .usepv inlay_call_on_stack, no
    .usepv inlay_call_keeping_vectors, no
    .usepv inlay_sigreturn, no
inlay_call_on_stack:
    mov $30, $0
    lda $30, -32($18)
    stq $0, 0($30)
    stq $26, 8($30)
    stq $29, 16($30)
    mov $17, $27
    jsr $26, ($27)
    ldq $26, 8($30)
    ldq $29, 16($30)
    ldq $30, 0($30)
    ret

/* The floating-point registers wait right below the stack's top, where is_taken looks for them. */
inlay_call_keeping_vectors:
    mov $30, $0
    lda $30, -VECTORS_SIZE - 16($18)
    stq $0, 0($30)
    stq $26, 8($30)
    move_registers stt, f, $30, 16, FLOATING
    mf_fpcr $f0
    stt $f0, 16 + 8 * 31($30)
    mov $30, $18
    bsr $26, inlay_call_on_stack
    ldt $f0, 16 + 8 * 31($30)
    mt_fpcr $f0
    move_registers ldt, f, $30, 16, FLOATING
    ldq $26, 8($30)
    ldq $30, 0($30)
    ret

inlay_sigreturn:
    mov $16, $30
    mov $17, $0
    callsys

    .section .note.GNU-stack, "", %progbits
