/* header.inc: the ProbeHeader (abi/probes.h) of a machine whose probes are scripts. Its addresses fit in 32 bits. */
.macro probe_header caller, notify, hold_signal
    .section .inlay.first, "ax"
    .balign 8
    .globl inlay_header
inlay_header:
    .irp word, \caller, 0, \notify, \hold_signal, inlay_code, inlay_code_end, inlay_data, inlay_data_end, inlay_end
    .long \word, 0
    .endr
    .irp word, inlay_variables, inlay_variables_size, 0, 0, 0
    .long \word, 0
    .endr
.endm
