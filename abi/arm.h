/* arm.h: what translated ARM and Thumb code and the runtimes agree on. Assembly includes this too. */
#ifndef INLAY_ABI_ARM_H
#define INLAY_ABI_ARM_H

/* States of a span (way_back.h). Borrowed registers are pushed, as nothing may be kept below the stack pointer. */
#define ARM_WAY_PUSHED_SHIFT 7 /* a bit for each of r0 to r7 that is on top of the stack */
#define ARM_WAY_SLOT (1 << 15) /* above those is one more word, for the target of a branch */
#define ARM_WAY_FLAGS_SHIFT 16 /* four bits: one more than the register that holds the flags, or 0 */
#define ARM_WAY_LOADED_SHIFT                                                                                           \
    20 /* two bits: how many words of code ago a counter was loaded that is yet to be stored                           \
        */

/* Under Linux, the register TPIDRURW points to this page of the thread's window (module.h). It holds the address of
 * each page from WINDOW_COUNTERS on, so that two instructions find any of them. */
#define ARM_DIRECTORY (WINDOW_CONTROL + 0x1000)
#define ARM_DIRECTORY_SLOTS 1024
#define ARM_COUNTER_PAGE 4096
#define ARM_WINDOW_SIZE (WINDOW_COUNTERS + ARM_DIRECTORY_SLOTS * ARM_COUNTER_PAGE)

/* A region with a base register ends with these eight bytes, and two halfwords: that register, and its slot's offset.
 */
#define ARM_BASE_NOTE 0xde79de6cde6ede49

/* Programs are loaded from 0x10000 up, so the runtime's fixed addresses are this much higher than elsewhere. */
#define ARM_FIXED_BASE 0x28000000

/* In the probes' runtime, where `inlay` is to put the distance from their thread pointer to the window. */
#define ARM_VARIABLES_MARK 0xde76de61de72de73

/* The condition of a FORMULA_TAKEN is as instructions have it. With this, it is about a register and not the flags. */
#define ARM_TESTS_ZERO 16

/* What a FORMULA_IS_OWN has in its offset, from this bit up: a condition without which it is 0, and these flags. */
#define ARM_OWN_SHIFT 40
#define ARM_OWN_HAS_MODE 16 /* it is a code pointer, whose Thumb bit is left out */
#define ARM_OWN_IS_TABLE 32 /* it is where TBB or TBH leads, given their PC; the table is there if it has no base */

/* How the probes' runtime is to measure an operand. Its size is in the low 16 bits. */
#define ARM_MEASURE_CONDITION_SHIFT 16
#define ARM_MEASURE_KIND_SHIFT 20   /* of the index's shift */
#define ARM_MEASURE_AMOUNT_SHIFT 22 /* 32 with a rotation takes in the carry */
#define ARM_MEASURE_SUBTRACTS (1 << 28)

/* Offsets in a ModuleDescriptor. */
#define ARM_DESCRIPTOR_CODE 24
#define ARM_DESCRIPTOR_CODE_SIZE 32
#define ARM_DESCRIPTOR_TABLE 56

#endif
