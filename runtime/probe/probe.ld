/* A tool's probes and their runtime, as abi/probes.h lays them out. */

PHDRS { code PT_LOAD FLAGS(5); data PT_LOAD FLAGS(6); variables PT_TLS; }
ENTRY(inlay_header)
SECTIONS
{
    . = 0x100000 + (DEFINED(inlay_fixed_base) ? inlay_fixed_base : 0);
    .header : { KEEP(*(.inlay.first)) } :code
    .text : { inlay_code = .; KEEP(*(.inlay.kept)) *(.text .text.*) inlay_code_end = .; } :code
    .rodata : { *(.rodata .rodata.*) } :code
    .tdata : ALIGN(64) { *(.tdata .tdata.*) } :code :variables
    .tbss : { *(.tbss .tbss.* .tcommon) } :code :variables
    inlay_variables = ADDR(.tdata);
    inlay_variables_size = SIZEOF(.tdata);
    . = ALIGN(CONSTANT(MAXPAGESIZE));
    .data : { inlay_data = .; *(.data .data.* .sdata .sdata.* .got .got.plt) inlay_data_end = .; } :data
    .bss : { *(.sbss .sbss.* .scommon .bss .bss.* COMMON) inlay_end = .; } :data
    /DISCARD/ : { *(.eh_frame .ARM.exidx* .ARM.extab* .note.* .comment) }
}
