/* probes.h: what a tool asked for in one module. */
#ifndef INLAY_TOOL_PROBES_H
#define INLAY_TOOL_PROBES_H

#include "flow/flow.h"
#include "profile/map.h"
#include "target/probing.h"
#include "tool/tool.h"

/* In the order in which control meets them. */
typedef enum {
    POINT_RETURN,  /* the call or system call before the block has come back */
    POINT_ARRIVAL, /* control comes to the block from outside its region, in that way or another */
    POINT_AFTER,   /* the instruction before this one has run */
    POINT_BEFORE,
    POINT_ANYWHERE,
    POINT_TAKEN,
    POINT_NEXT, /* control goes on past the block's last instruction */
} PointKind;

typedef enum {
    VALUE_HERE,  /* its formula is for the registers as they are at the point */
    VALUE_ABOUT, /* for those just before its instruction */
    VALUE_MEASURED_ADDRESS,
    VALUE_MEASURED_SIZE,
    VALUE_NOTE, /* what the request before it left at NOTE_SLOT */
} ValueKind;

/* The first of the captured values is kept for that. */
enum { NOTE_SLOT = FIRST_CAPTURED };

typedef struct {
    Formula formula;
    uint32_t instruction; /* in the block */
    uint8_t kind;         /* ValueKind */
    uint8_t operand;
} Value;

typedef struct {
    uint64_t block;
    uint32_t index; /* of the instruction, for the points within a block */
    uint8_t point;  /* PointKind */
    uint8_t guard;  /* Guard */
    uint8_t depth;  /* how many of the conditions just before it must hold */
    bool skips;     /* it is no action: the instruction is left out, or on arrival the function returns */
    Action action;  /* without its formulas */
    const Value *values;
} Request;

/* The functions of the probes' runtime that the translator calls by itself. */
typedef struct {
    uint32_t measure, ring_alarm; /* the second is 0 if the tool has no alarm */
} Helpers;

typedef struct {
    bool *counts_flow, *is_excluded; /* for each region */
    bool has_clock;
    bool has_wraps;    /* their probes read a return address after it has been popped */
    bool sees_returns; /* some value is a return address, which must then be the original one */
    SiteList sites;
    VEC(Request) requests; /* by block, and then as they were made */
    Helpers helpers;
} Probes;

static inline Probes no_probes(Arena *arena, const Flow *flow)
{
    return (Probes){ARENA_NEW(arena, bool, flow->regions.count),
                    .is_excluded = ARENA_NEW(arena, bool, flow->regions.count)};
}

/* If the tool fails, tool_is_sound tells, and nothing is observed. It is not shown the functions that are
 * `is_hidden`, which may be NULL. */
Probes apply_tool(Arena *arena, const Tool *tool, const Flow *flow, const bool *is_hidden);

#endif
