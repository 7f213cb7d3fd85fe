/* The lower half of each of the memories of QEMU's mps2-an385, unless the command names other places. */
MEMORY
{
    flash (rx) : ORIGIN = DEFINED(flash_start) ? flash_start : 0, LENGTH = 2M
    ram (rwx) : ORIGIN = DEFINED(ram_start) ? ram_start : 0x20000000, LENGTH = 2M
}
ENTRY(reset)
SECTIONS
{
    .text : { KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) *(.ARM.extab*) } >flash
    .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; } >flash
    .init_array : { __init_array_start = .; KEEP(*(.init_array*)) __init_array_end = .; } >flash
    .data : ALIGN(8) { data_start = .; *(.in_ram .data .data.*) data_end = .; } >ram AT>flash
    data_source = LOADADDR(.data);
    .bss : { bss_start = .; *(.bss .bss.* COMMON) end = .; } >ram
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
