/* i386.h: what translated i386 code and the runtime agree on. Assembly includes this too. */
#ifndef INLAY_ABI_I386_H
#define INLAY_ABI_I386_H

#include "abi/module.h"

/* A signal overwrites all that is below the stack pointer, so an indirect branch finds its place in the copy in the
 * window: in one of these words, which its address selects. */
#define I386_BRANCH_SLOTS (WINDOW_CONTROL + 0x400)
#define I386_BRANCH_SLOT_COUNT 761
/* The offset in the code that was last looked up, for the runtime to fill an empty entry with. */
#define I386_LOOKED_UP (I386_BRANCH_SLOTS - 4)

/* A count is an `incl` of this size, with the prefix %fs or lock, that ends in the counter's place. A `jz` follows, to
 * code that carries into the high word. */
#define I386_COUNT_SIZE 7

/* States of a span (way_back.h). */
#define I386_WAY_PUSHED (1 << 7) /* times the number of words too many on the stack */
#define I386_WAY_ALL_PUSHED (7 << 7)
#define I386_WAY_EAX (1 << 10)      /* eax is the top one of them */
#define I386_WAY_ECX (1 << 11)      /* ecx is the next */
#define I386_WAY_FLAGS (1 << 12)    /* the flags are in ah, and the overflow flag in al */
#define I386_WAY_CARRY (1 << 13)    /* the span starts with the `jz` of a count, which is taken as made */
#define I386_WAY_HOLDS_PC (1 << 14) /* the register in the bits above should hold the original address */
#define I386_WAY_REGISTER_SHIFT 15
#define I386_WAY_PC_BITS (15 << 14)

#endif
