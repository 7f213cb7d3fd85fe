/* way_back.h: what each address in the copy stands for in the original program.
 *
 * The copy is cut into spans. Each names an original instruction, says how to undo what the copy has done to the
 * registers, and says where the thread is in the flow graph. A signal handler is shown the original state through
 * them; searched the other way, they tell where an original address was translated to. */
#ifndef INLAY_ABI_WAY_BACK_H
#define INLAY_ABI_WAY_BACK_H

#include <stdbool.h>
#include <stdint.h>

/* The state of a span. The commonest bits come first, for a short encoding. */
enum {
    /* With neither side, the thread has not yet entered the block. The values are those of the cut events. */
    WAY_BEFORE = 1, /* it is in the block, before any counter in its body */
    WAY_AFTER = 2,  /* it is past that counter */
    WAY_SIDE = WAY_BEFORE | WAY_AFTER,
    WAY_LINEAR = 1 << 2,    /* each byte stands for one original byte; else all stand for the first */
    WAY_ENTRY = 1 << 3,     /* control from outside the region comes in at the span's start */
    WAY_IN_PLACE = 1 << 27, /* unless WAY_IN_PROBES: it is a jump to the original instruction, a call */
    WAY_BASED = 1 << 28,    /* it expects a register to hold the address of its region's counters */
    WAY_PROBED = 1 << 29,   /* the probes before its first instruction have run */
    /* Control can be put into a span that has none of the bits below. */
    WAY_PLAIN = WAY_SIDE | WAY_LINEAR | WAY_ENTRY | WAY_IN_PLACE | WAY_BASED | WAY_PROBED,
    WAY_MIDWAY = 1 << 4,  /* the span depends on code before it; to go on, start the instruction again */
    WAY_OPAQUE = 1 << 5,  /* no original state matches; to go on, leave everything as it is */
    WAY_PENDING = 1 << 6, /* the span starts with a count, which the original state takes as made */
    /* The bits from 7 up to WAY_IN_PLACE, and in probes that one too, belong to the instruction set. */
    /* It holds probes. A thread must finish them before a handler can run, unless it is still at the start and the
     * span is not WAY_MIDWAY. */
    WAY_IN_PROBES = 1 << 30,
};

static inline bool way_can_enter(uint32_t state)
{
    return (state & WAY_ENTRY) || !(state & ~(uint32_t)WAY_PLAIN);
}

/* The step leads to a span's original address from the one before, or from that one's end if it was linear. */
typedef struct {
    uint32_t state, size;
    int32_t step;
} WayShape;

/* Spans are stored in groups. A span is the ULEB128 number, from 1, of one of the module's common shapes; or else a
 * zero, its state and size as ULEB128, and its step as SLEB128. */

/* Original addresses are offsets from the module's base, and those in the copy offsets from the copy's start.
 * A last group, with no spans, marks the end of the copy and of the encoded spans. */
typedef struct {
    uint32_t copy;            /* where its first span starts */
    uint32_t encoded;         /* the offset of its encoded spans; the first step is from `lowest` */
    uint32_t lowest, highest; /* bounds on the original addresses that its spans can be entered for */
    uint32_t floor, reach;    /* the least `lowest` from this group on; the greatest `highest` up to this group */
} WayGroup;

#endif
