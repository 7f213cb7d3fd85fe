/* macros.inc: for the assembly of the runtime and of the probes' runtime. */
#include "runtime/function.inc"

#define VECTORS_SIZE 256

    .set noat
    .set noreorder

/* With stq or ldq, or stt or ldt and the prefix f. */
.macro move_registers operation, prefix, base, offset, numbers:vararg
    .irp n, \numbers
    \operation $\prefix\n, \offset + 8 * \n(\base)
    .endr
.endm

/* Those that C may change, but for the link register. */
#define CHANGED_BY_C 0, 1, 2, 3, 4, 5, 6, 7, 8, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 27, 28, 29
#define FLOATING 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30

.macro call_c name
    br $29, 9f
9:  ldgp $29, 0($29)
    bsr $26, \name !samegp
.endm
