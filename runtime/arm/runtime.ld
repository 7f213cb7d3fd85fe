/* As runtime/runtime.ld, with ARM's tables for unwinding. */

PHDRS { code PT_LOAD FLAGS(5); index 0x70000001 FLAGS(4); }
SECTIONS
{
    .text 0 : {
        *(.inlay.first) *(.text .text.*) *(.rodata .rodata.*) *(.ARM.extab*)
        inlay_runtime_end = .;
    } :code
    .ARM.exidx : { *(.ARM.exidx*) } :code :index
    .unwanted : { *(.data .data.* .bss .bss.* COMMON) } :code
    .rel.dyn : { *(.rel.*) } :code
    /DISCARD/ : { *(.dynamic .dynsym .dynstr .gnu.hash .hash .note.* .comment) }
    ASSERT(SIZEOF(.unwanted) + SIZEOF(.rel.dyn) == 0, "the runtime can have no variables and no tables of pointers")
}
