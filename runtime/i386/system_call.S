/* system_call.S: for both runtimes. The vDSO's way in is quicker, but is not always known. */
#include "runtime/i386/macros.inc"

    .text
function system_call
    save ebx, esi, edi, ebp
    .set offset, 20
    .irp register, eax, ebx, ecx, edx, esi, edi, ebp
    mov offset(%esp), %\register
    .set offset, offset + 4
    .endr
    int $0x80
    restore ebp, edi, esi, ebx
    ret
end system_call

    .section .note.GNU-stack, "", @progbits
