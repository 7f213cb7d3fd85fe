/* One segment at address 0, starting with the module's descriptor or, if hosted, with the entry point. */

PHDRS { code PT_LOAD FLAGS(5); }
SECTIONS
{
    .text 0 : {
        *(.inlay.first) *(.text .text.*) *(.rodata .rodata.*)
        inlay_runtime_end = .;
    } :code
    .eh_frame : { *(.eh_frame) } :code
    .unwanted : { *(.data .data.* .bss .bss.* COMMON) } :code
    .rela.dyn : { *(.rela.*) } :code
    /DISCARD/ : { *(.dynamic .dynsym .dynstr .gnu.hash .hash .note.* .comment) }
    ASSERT(SIZEOF(.unwanted) + SIZEOF(.rela.dyn) == 0, "the runtime can have no variables and no tables of pointers")
}
