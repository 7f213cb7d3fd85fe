/* x86_64.h: what translated x86-64 code and the runtime agree on. Assembly includes this too. */
#ifndef INLAY_ABI_X86_64_H
#define INLAY_ABI_X86_64_H

#define X86_RED_ZONE 128
#define X86_CONTEXT_SIZE 304 /* of the kernel's ucontext, which its siginfo follows */

/* Borrowed registers wait at the far end of the red zone, where no signal overwrites them. Code that may keep data
 * there lowers the stack pointer first. */
#define X86_SLOT_RCX (-128) /* or r10 */
#define X86_SLOT_RAX (-120)
#define X86_SLOT_COPY (-112)  /* where an indirect branch goes in the copy */
#define X86_SLOT_R11 (-104)   /* only in hosted code, which has no use for the next */
#define X86_SLOT_TARGET (-96) /* its original target, from the stack pointer as it will be after the branch */

/* A count is a prefix (%gs or lock), the bytes 48 ff, and an operand: 05 and a distance from the instruction's end,
 * or 04 25 and an offset. */
#define X86_COUNT_OPERAND 3
#define X86_RELATIVE_OPERAND 0x05

/* States of a span (way_back.h), in the order in which they are undone. */
#define X86_WAY_PUSHED (1 << 7) /* one word too many is on the stack */
#define X86_WAY_CALLED (1 << 8) /* and another */
#define X86_WAY_FLAGS (1 << 9)  /* the flags are in ah, and the overflow flag in al */
#define X86_WAY_RCX (1 << 10)   /* rcx is in its slot */
#define X86_WAY_RAX (1 << 11)
#define X86_WAY_R11 (1 << 12)
#define X86_WAY_R10 (1 << 13)
#define X86_WAY_IN_WINDOW                                                                                              \
    (1 << 14)                      /* the slots are not on the stack, but in the thread's saved registers (hosted.h)   \
                                    */
#define X86_WAY_LOWERED (1 << 15)  /* the stack pointer is below the red zone */
#define X86_WAY_HOLDS_PC (1 << 16) /* the register in the bits above should hold the original address */
#define X86_WAY_REGISTER_SHIFT 17

#endif
