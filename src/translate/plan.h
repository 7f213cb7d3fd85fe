/* plan.h: all that is decided about a region before its code is written. Blocks are numbered within the region. */
#ifndef INLAY_TRANSLATE_PLAN_H
#define INLAY_TRANSLATE_PLAN_H

#include "flow/twins.h"
#include "translate/stops.h"
#include "translate/translate.h"

/* How control reaches a block from the one before it in the copy. */
typedef enum { ARRIVES_NEVER, ARRIVES_DIRECTLY, ARRIVES_BY_RETURN } Arrival;

enum { NO_LEAD_IN = 0xff };

/* Each block has these labels. One for each case follows them all, and then those of the stops. */
typedef enum {
    LABEL_BODY,
    LABEL_ENTRY,
    LABEL_JOIN, /* its entry for a direct jump or call, which no return can be */
    LABEL_CALLEE,
    LABEL_CARRIED, /* past where its entry sets the base register */
    LABEL_TAKEN,   /* the code of its taken edge */
    LABEL_ASIDE,   /* the second half of its last instruction */
    LABEL_DOOR,
    LABEL_FORKED, /* its call has come back in a new process */
    LABELS_PER_BLOCK,
} LabelKind;

typedef struct {
    uint32_t counters[EDGE_CASE]; /* the numbers of the counted edges, by kind */
    uint32_t count_before;        /* the instruction that the body's counter goes in front of */
    bool count_keeps_flags;
    bool is_loop_head;
    bool is_based;         /* the plan's `base` holds the address of the counters all through it */
    uint8_t loading_edges; /* a bit for each kind of its edges that must load that */
    uint8_t arrival;
    /* One edge that needs code of its own can have it just in front of the block, which saves a jump. */
    uint8_t lead_in_kind; /* EdgeKind, or NO_LEAD_IN */
    uint32_t lead_in_owner;
    Dispatch dispatch; /* END_DISPATCH */

    uint32_t last_stop;    /* its instructions before this one must all be copied as they are */
    uint8_t stopped_edges; /* a bit for each of its entry and its taken edge that has stops */
    bool is_replaced;      /* the function returns from its entry */
    /* For each instruction, if the region has errands or the target a Convention: what it uses, and what is live before
     * it. */
    RegisterUse *uses;
    uint8_t *live_flags;
    uint64_t *live; /* with one more for after the last */
} BlockPlan;

typedef struct {
    uint32_t counter;
    bool restores_result, has_stops;
    bool is_based, loads_base; /* the first is of the jump */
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
    uint32_t counter_count, pointer_count, label_count;
    uint8_t base;    /* a register, or NO_REGISTER */
    bool is_carried; /* as in a Carry */
    bool counts_flow, has_clock, skips_some;
    bool is_overfull; /* some block needs more captured values than a thread has room for */
    ProbeNeeds needs;
    VEC(Errand) errands;
    VEC(Stop) stops; /* by key */
    int32_t *lags;   /* for each node: how many instructions the clock is behind */
} Plan;

/* graph.c: the graph of a region, with no counters yet. */
void plan_graph(Arena *scratch, const TranslateRequest *request, uint32_t region, Plan *plan);
/* Whether a jump through a slot leaves the register free, if any, that testing the slot takes. */
bool can_test_slot(const Flow *flow, const Block *jump);
/* The block of this module that a call by way of a stub is expected to reach, if the call can test that itself. */
uint32_t expected_callee(const Plan *plan, const Block *source);
/* Whether it need not test that, as the runtime does so once (SealedCall). */
bool is_sealed_call(const Plan *plan, const Block *source);
/* errands.c: the tool's requests. This needs only the blocks. */
void plan_errands(Plan *plan);
/* place.c: the counters, if the region is counted; then the stops, and the order of the code around each block. */
void plan_placement(Plan *plan);
/* base.c. `frequencies` are those of the edges. */
void plan_base(Plan *plan, EdgeList edges, const float *frequencies);
/* carry.c */
const Carry *plan_carries(Arena *arena, const TranslateRequest *request);
/* stops.c */
void plan_stops(Plan *plan, EdgeList edges);
/* registers.c */
void plan_register_uses(Plan *plan);
void plan_live_registers(Plan *plan);
uint64_t live_registers_at(const Plan *plan, uint32_t block);
/* clock.c. The edges that are `counted` are those outside the spanning tree. */
void plan_clock(Plan *plan, EdgeList edges);
int32_t clock_step(const Plan *plan, const Edge *edge);
int32_t clock_lag(const Plan *plan, uint32_t id, uint32_t spot, Stage stage);
/* emit.c */
void emit_region(const Plan *plan, Arena *kept, Translation *translation, RegionCode *out);

static inline bool is_counted(const GraphBlock *block, EdgeKind kind)
{
    return block->counted >> kind & 1;
}

/* For the edges that can have code out of line. */
static inline bool has_code(const Plan *plan, uint32_t id, EdgeKind kind)
{
    return is_counted(&plan->graph.blocks.items[id], kind) ||
           ((plan->blocks[id].stopped_edges | plan->blocks[id].loading_edges) >> kind & 1);
}

static inline bool case_has_code(const Plan *plan, uint32_t choice)
{
    const CasePlan *item = &plan->cases.items[choice];
    return plan->graph.cases.items[choice].counted || item->restores_result || item->has_stops || item->loads_base;
}

/* The flags that are live where a block of the module starts; all of them if there is no such block. */
static inline bool has_live_flags(const Flow *flow, uint32_t block)
{
    return block == NO_BLOCK || flow->blocks.items[block].flags_in;
}

#endif
