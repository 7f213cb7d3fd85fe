/* macros.inc: for both runtimes' assembly. */
#include "runtime/function.inc"

#define ODD_FLAGS 0x40400 /* direction and alignment check, which C cannot run with */
#define PLAIN_FLAGS 0x202

.macro save registers:vararg
    .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 4
    .cfi_rel_offset %\register, 0
    .endr
.endm

.macro restore registers:vararg
    .irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -4
    .cfi_restore %\register
    .endr
.endm
