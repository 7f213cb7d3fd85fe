/* control.h: a function's control flow, with the slots that see each block and each way between two.
 *
 * A block is a run of steps. A step is a statement, a test, a call or a label, and stands where a binary has an
 * instruction. Only the last call of a block may fail to return. */
#ifndef INLAY_SOURCE_CONTROL_H
#define INLAY_SOURCE_CONTROL_H

#include "graph/region_graph.h"
#include "source/returns.h"
#include "source/slots.h"

typedef enum {
    WAY_ON, /* the only way out of its block */
    WAY_TRUE,
    WAY_FALSE,
    WAY_CASE,
    WAY_RETURN,  /* from a call that may not come back, so it carries a flow of its own */
    WAY_REENTRY, /* from anywhere: a computed goto, or the return of setjmp */
} WayKind;

typedef struct {
    uint32_t from, to; /* blocks */
    WayKind kind;
    uint32_t slot; /* always for a test or a case, never for WAY_ON or WAY_REENTRY */
    float odds;    /* against the other ways from its block */
} ControlWay;

typedef struct {
    uint32_t first_step, step_count;
    uint32_t first_way, way_count; /* those from it */
    uint32_t slot;                 /* it runs as often as the block. Those within an expression may have NO_SLOT. */
    bool is_unordered;             /* in one of several operands that branch, whose order C leaves open */
    bool ends_badly;               /* with a call that never returns */
} ControlBlock;

/* Block 0 starts the function, and no way leads to it. All blocks can be reached. */
typedef struct {
    VEC(ControlBlock) blocks;
    VEC(ControlWay) ways; /* by their sources, and then by their ends */
    VEC(uint32_t) steps;  /* the offset of each in the text */
    Slots slots;
} Control;

/* Gives NULL, or the reason why the function's flow cannot be followed. */
const char *build_control(Arena *arena, Returns *returns, const SourceFunction *function, Control *control);

/* The same flow as a profile has it, with no counters yet. Each step is one byte long. */
RegionGraph control_graph(Arena *arena, const Control *control, uint64_t address);
/* A guess at how often each way is taken. */
float *estimate_ways(Arena *arena, const Control *control, float **block_frequencies);

#endif
