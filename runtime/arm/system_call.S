/* system_call.S: Thumb code may have its frame pointer in r7, where the number goes, so this cannot be in line. */
#include "macros.inc"

function system_call
    push {r4, r5, r7}
    mov r7, r0
    mov r0, r1
    mov r1, r2
    mov r2, r3
    add r3, sp, #12
    ldm r3, {r3, r4, r5}
    svc #0
    pop {r4, r5, r7}
    bx lr
end system_call
