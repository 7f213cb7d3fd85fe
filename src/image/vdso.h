/* vdso.h: the library that the kernel maps into every process, and that no file holds. */
#ifndef INLAY_IMAGE_VDSO_H
#define INLAY_IMAGE_VDSO_H

#include "base/bytes.h"

#include <gelf.h>
#include <sys/auxv.h>

#define VDSO "[vdso]"

/* This process's, as an ELF file; empty if it has none. Its section headers come last. */
static inline Slice own_vdso(void)
{
    const GElf_Ehdr *header = (const GElf_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return (Slice){(const uint8_t *)header,
                   header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0};
}

#endif
