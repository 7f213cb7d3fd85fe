// what: a static 32-bit program that ends with status 32
// build: as --32 {src} -o exit32.o && ld -m elf_i386 exit32.o -o {out}
    .globl _start
_start:
    mov $1, %eax
    mov $32, %ebx
    int $0x80
