/* probe_entry.inc: what the probes' entries share, with or without an operating system. Each defines find_window. */
#include "abi/arm.h"
#include "runtime/arm/macros.inc"
#include "runtime/probe/header.inc"

/* A jump follows the copy's call, and then, at a whole word, the script. */
.macro find_script register
    add \register, lr, #4 + 2
    bic \register, \register, #3
.endm

.macro compiler_support
    .text
/* Compiled code asks here for the thread pointer, and counts on all other registers. `inlay` puts the distance from
 * that to the window in place of the mark. */
function __aeabi_read_tp
    push {r1}
    find_window r0
    ldr r1, 1f
    sub r0, r1
    pop {r1}
    bx lr
    .p2align 2
1:  .quad ARM_VARIABLES_MARK
end __aeabi_read_tp
    .ltorg

/* The library would raise a signal. */
function __aeabi_idiv0
function __aeabi_ldiv0
    udf #0
.endm
