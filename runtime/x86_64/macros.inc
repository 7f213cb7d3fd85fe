/* macros.inc: for both runtimes' assembly. */
#include "runtime/function.inc"

/* C needs the direction flag clear, and no alignment checks. popf is slow, so it is used only if either is set. */
.macro make_flags_plain
    pushfq
    testl $0x40400, (%rsp)
    lea 8(%rsp), %rsp
    jz 9f
    pushq $0x202
    popfq
9:
.endm
