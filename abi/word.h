/* word.h: addresses and sizes in structures that are laid out alike for 32-bit and 64-bit programs. */
#ifndef INLAY_ABI_WORD_H
#define INLAY_ABI_WORD_H

#include <stdint.h>

/* The program's own word, at the start of 8 bytes whose rest stays zero. So `inlay` reads all 8, and the program needs
 * no wide arithmetic. What follows one in a structure must be aligned to 8 as well. */
typedef uintptr_t __attribute__((aligned(8))) WordSlot;

/* The same for whole 64-bit numbers, which i386 aligns to only 4. */
typedef uint64_t __attribute__((aligned(8))) WideSlot;
typedef int64_t __attribute__((aligned(8))) OffsetSlot;

#endif
