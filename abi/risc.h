/* risc.h: what the copy and the runtime agree on where every instruction is 4 bytes long and calls set a link register.
 * Assembly includes this too. */
#ifndef INLAY_ABI_RISC_H
#define INLAY_ABI_RISC_H

/* To borrow registers, or to call the runtime, the copy lowers the stack pointer by this much. There is no red zone,
 * but Go and some assembly keep a little there all the same. */
#define RISC_FRAME 160
#define RISC_FRAME_FIRST 0  /* a borrowed register; for the runtime, the link register */
#define RISC_FRAME_SECOND 8 /* another; for the runtime, its argument and result */

/* States of a span (way_back.h). */
#define RISC_WAY_LOWERED (1 << 7)
#define RISC_WAY_REWINDS (1 << 8) /* it loads, adds to and stores a counter, so a thread goes on from its start */
#define RISC_WAY_FIRST_SHIFT 9    /* one more than the number of the register in that slot, or 0 */
#define RISC_WAY_SECOND_SHIFT 15
#define RISC_WAY_SLOT_MASK 63

/* A region with a base register ends with three words: this one, which is no instruction, plus the register's number;
 * the offset of its page in the chunk of counters; and an instruction that adds the chunk's offset in the window. */
#define RISC_BASE_NOTE 0x03a1a700
#define RISC_BASE_NOTE_MASK 0xffffffe0

/* The thread's window is in this word of its thread control block, which C libraries leave unused. */
#define RISC_WINDOW_IN_BLOCK 8

/* A table in the page at WINDOW_CONTROL. For some threads, by the low bits of their ids: the window plus the id. */
#define RISC_KNOWN_THREADS 2048
#define RISC_KNOWN_THREAD_BITS 8

#endif
