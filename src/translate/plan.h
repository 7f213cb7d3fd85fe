/* plan.h: all that is decided about a region before its code is written. Blocks are numbered within the region. */
#ifndef INLAY_TRANSLATE_PLAN_H
#define INLAY_TRANSLATE_PLAN_H

#include "translate/translate.h"

/* How control reaches a block from the one before it in the copy. */
typedef enum { ARRIVES_NEVER, ARRIVES_DIRECTLY, ARRIVES_BY_RETURN } Arrival;

enum { NO_LEAD_IN = 0xff };

typedef struct {
    uint32_t counters[EDGE_CASE]; /* the numbers of the counted edges, by kind */
    uint32_t count_before;        /* the instruction that the body's counter goes in front of */
    bool count_keeps_flags;
    bool is_loop_head;
    uint8_t arrival;
    /* One edge that needs code of its own can have it just in front of the block, which saves a jump. */
    uint8_t lead_in_kind; /* EdgeKind, or NO_LEAD_IN */
    uint32_t lead_in_owner;
    Dispatch dispatch; /* END_DISPATCH */
} BlockPlan;

typedef struct {
    uint32_t counter;
    bool restores_result;
} CasePlan;

/* The jumps that use one table and leave their target in the same register share a twin. */
typedef struct {
    const JumpTable *table;
    uint8_t result;
    uint64_t first_jump;
    uint32_t first_case, case_count, first_pointer;
} Twin;

typedef struct {
    Arena *scratch;
    const TranslateRequest *request;
    const Flow *flow;
    const Region *region;
    const Block *source; /* the region's blocks */
    RegionGraph graph;
    BlockPlan *blocks;
    VEC(CasePlan) cases;
    VEC(Twin) twins;
    uint32_t counter_count, pointer_count;
} Plan;

/* graph.c: the graph of a region, with no counters yet. */
void plan_graph(Arena *scratch, const TranslateRequest *request, uint32_t region, Plan *plan);
/* place.c: the counters, if the region is counted, and the order of the code around each block. */
void plan_placement(Plan *plan, bool counts_flow);
/* emit.c */
void emit_region(const Plan *plan, Arena *kept, Translation *translation, RegionCode *out);

static inline bool is_counted(const GraphBlock *block, EdgeKind kind)
{
    return block->counted >> kind & 1;
}

/* The flags that are live where a block of the module starts; all of them if there is no such block. */
static inline bool has_live_flags(const Flow *flow, uint32_t block)
{
    return block == NO_BLOCK || flow->blocks.items[block].flags_in;
}

#endif
