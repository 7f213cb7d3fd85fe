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
#define X86_SLOT_R11 (-104)   /* only in hosted code */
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
/* A return address has been replaced by its copy's. Undone first, from the slot of the target or from r10. */
#define X86_WAY_RETURN_IN_SLOT (1 << 21)
#define X86_WAY_RETURN_IN_R10 (1 << 22)

/* The same bits in a span that is WAY_IN_PROBES. Probes have 0 in r11, and reach their thread (probes.h) through it. */
#define X86_PROBE_SAVED_SHIFT 7       /* a bit for each register that is saved there */
#define X86_PROBE_FLAGS (1 << 24)     /* the flags are saved too, as they would be in ax */
#define X86_PROBE_ONLY_ADDS (1 << 25) /* it only adds constants to words of the window */
#define X86_PROBE_ASIDE (1 << 26)     /* it is out of line, and leads back */
#define X86_PROBE_TAIL (1 << 27)      /* it only restores; this follows a span that has none of these three */

/* How the probes' runtime is to measure an operand whose size varies. The first three fields are bytes. */
#define X86_MEASURE_ELEMENT_SHIFT 0 /* an element's size */
#define X86_MEASURE_LANE_SHIFT 8    /* how many there are; for a gather, which one this is */
#define X86_MEASURE_MASK_SHIFT 16   /* the register that masks them */
#define X86_MEASURE_INDEX_SHIFT 24  /* a gather's vector of indices */
#define X86_MEASURE_SCALE_SHIFT 32
#define X86_MEASURE_KIND_SHIFT 40
#define X86_MEASURE_REPEAT 1  /* by the count */
#define X86_MEASURE_COMPARE 2 /* until the strings differ, or with UNTIL_EQUAL until they do not */
#define X86_MEASURE_SCAN 3    /* the same, against one value */
#define X86_MEASURE_SPAN 4    /* from the first lane that the mask lets through to the last */
#define X86_MEASURE_PACKED 5  /* as many elements as it lets through */
#define X86_MEASURE_GATHER 6
#define X86_MEASURE_TABLE 7 /* the byte that the count's lowest byte picks */
#define X86_MEASURE_BIT 8   /* the element that holds the bit with that signed number */
#define X86_MEASURE_UNTIL_EQUAL (1LL << 48)
#define X86_MEASURE_VECTOR_MASK (1LL << 49) /* the mask is the signs of a vector's lanes, not a mask register */
#define X86_MEASURE_WIDE_INDEX (1LL << 50)

#endif
