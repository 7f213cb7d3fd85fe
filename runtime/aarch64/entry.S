/* entry.S: the ways from the copy into the runtime. Each leaves every register and flag as it found them.
 *
 * The copy has made a frame (abi/risc.h), and keeps its own link register there. */
#include "abi/module.h"
#include "abi/risc.h"
#include "runtime/aarch64/macros.inc"

#define SIGNAL_FRAME_SIZE 4688
#define SIGNAL_REGISTERS 312

.macro entry name, handler
function \name
    save_registers
    mov x0, sp
    bl \handler
    restore_registers
    ret
end \name
.endm

    .section .inlay.first, "ax"
    .globl inlay_descriptor
    .hidden inlay_descriptor
inlay_descriptor:
    .zero DESCRIPTOR_SIZE

    .text
entry inlay_search, on_search
entry inlay_escape, on_escape
entry check_slowly, on_check
entry inlay_check_start, on_start
entry inlay_check_thread, on_new_task
entry inlay_check_pointer, on_new_pointer

/* Every call from another module passes here, so the usual case is told without touching the flags: the module is set
 * up, the window is known together with this thread's id (thread_block.c), and the kernel has not just made a frame. */
function inlay_check
    stp x16, x17, [sp, 16]
    adr x16, inlay_descriptor
    ldr x17, inlay_descriptor + DESCRIPTOR_DATA
    ldr x17, [x16, x17]
    cbz x17, 2f
    mrs x16, tpidr_el0
    ldr w17, [x16, x17]
    ldr x16, [x16, RISC_WINDOW_IN_BLOCK]
    add x16, x16, x17
    ubfiz x17, x17, 3, RISC_KNOWN_THREAD_BITS
    add x17, x17, WINDOW_CONTROL
    ldr x17, [x17, RISC_KNOWN_THREADS]
    sub x16, x16, x17
    cbnz x16, 2f
    add x16, sp, 4096
    sub x16, x16, x29
    tbnz x16, 63, 3f
1:  ldp x16, x17, [sp, 16]
    ret
3:  mov x17, RISC_FRAME + SIGNAL_FRAME_SIZE - 4096 /* the frame pointer is far up the stack */
    add x16, x16, x17
    neg x16, x16
    lsr x16, x16, 18
    sub x17, x0, 1
    orr x16, x16, x17, lsr 6
    cbnz x16, 1b
2:  ldp x16, x17, [sp, 16]
    b check_slowly
end inlay_check

/* DW_CFA_expression: the register is at this index of the context's registers. */
.macro in_context dwarf, index
    .cfi_escape 0x10, \dwarf, 3, 0x8f, ((SIGNAL_REGISTERS + 8 * \index) & 0x7f) | 0x80, (SIGNAL_REGISTERS + 8 * \index) >> 7
.endm

/* A signal handler returns here instead of to its restorer. Unwinders look just before a return address. */
function inlay_signal_frame
    .cfi_signal_frame
    .cfi_return_column 96
    .cfi_escape 0x0f, 4, 0x8f, ((SIGNAL_REGISTERS + 8 * 31) & 0x7f) | 0x80, (SIGNAL_REGISTERS + 8 * 31) >> 7, 0x06
    .set number, 0
    .rept 31
    in_context number, number
    .set number, number + 1
    .endr
    in_context 96, 32
    nop
    .globl inlay_signal_return
    .hidden inlay_signal_return
inlay_signal_return:
    movz xzr, 0x6e49, lsl 48 /* a mark that other modules' runtimes know it by */
    mov x0, sp
    bl on_signal_return
    br x0
end inlay_signal_frame

function call_on_stack
    stp x29, x30, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x29, sp
    .cfi_def_cfa_register x29
    sub sp, x2, VECTORS_SIZE
    move_vectors st1, x3
    mov x3, x0
    mov x0, x1
    blr x3
    move_vectors ld1, x3
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
end call_on_stack

    .section .note.GNU-stack, "", %progbits
