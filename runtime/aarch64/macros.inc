/* macros.inc: for the assembly of the runtime and of the probes' runtime. */
#include "runtime/function.inc"

#define VECTORS_SIZE 512

    .arch armv8-a+simd

/* With stp or ldp: x0 to x27. */
.macro move_registers operation, base, offset
    \operation x0, x1, [\base, \offset + 8 * 0]
    \operation x2, x3, [\base, \offset + 8 * 2]
    \operation x4, x5, [\base, \offset + 8 * 4]
    \operation x6, x7, [\base, \offset + 8 * 6]
    \operation x8, x9, [\base, \offset + 8 * 8]
    \operation x10, x11, [\base, \offset + 8 * 10]
    \operation x12, x13, [\base, \offset + 8 * 12]
    \operation x14, x15, [\base, \offset + 8 * 14]
    \operation x16, x17, [\base, \offset + 8 * 16]
    \operation x18, x19, [\base, \offset + 8 * 18]
    \operation x20, x21, [\base, \offset + 8 * 20]
    \operation x22, x23, [\base, \offset + 8 * 22]
    \operation x24, x25, [\base, \offset + 8 * 24]
    \operation x26, x27, [\base, \offset + 8 * 26]
.endm

/* As a Saved (runtime/risc/context.h). */
.macro save_registers
    sub sp, sp, 256
    .cfi_adjust_cfa_offset 256
    move_registers stp, sp, 0
    stp x28, x29, [sp, 8 * 28]
    mrs x0, nzcv
    stp x30, x0, [sp, 8 * 30]
    .cfi_rel_offset x30, 8 * 30
.endm

.macro restore_registers
    ldp x30, x0, [sp, 8 * 30]
    .cfi_restore x30
    msr nzcv, x0
    move_registers ldp, sp, 0
    ldp x28, x29, [sp, 8 * 28]
    add sp, sp, 256
    .cfi_adjust_cfa_offset -256
.endm

/* With st1 or ld1, at the stack pointer. */
.macro move_vectors operation, spare
    mov \spare, sp
    \operation {v0.2d-v3.2d}, [\spare], 64
    \operation {v4.2d-v7.2d}, [\spare], 64
    \operation {v8.2d-v11.2d}, [\spare], 64
    \operation {v12.2d-v15.2d}, [\spare], 64
    \operation {v16.2d-v19.2d}, [\spare], 64
    \operation {v20.2d-v23.2d}, [\spare], 64
    \operation {v24.2d-v27.2d}, [\spare], 64
    \operation {v28.2d-v31.2d}, [\spare], 64
.endm
