/* embed.h: make a file part of the executable. The makefile must name it as a prerequisite of the object. */
#ifndef INLAY_BASE_EMBED_H
#define INLAY_BASE_EMBED_H

#include <stdint.h>

/* Its bytes lie from `name` to `name`_end. */
#define EMBED_FILE(name, path)                                                                                         \
    extern const uint8_t name[], name##_end[];                                                                         \
    __asm__(".pushsection .rodata\n"                                                                                   \
            ".balign 16\n"                                                                                             \
            ".globl " #name ", " #name "_end\n" #name ": .incbin \"" path "\"\n" #name "_end:\n"                       \
            ".popsection")

#endif
