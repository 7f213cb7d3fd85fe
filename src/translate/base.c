/* base.c: keep the address of a region's counters in a register, where a machine needs one for that.
 *
 * To find the address takes as long as to count. So the region picks one register, and holds the address in it through
 * every block that leaves it idle and leads to a counter. It is loaded on the edges into such blocks, and not
 * expected to survive a call, but see carry.c. A counter elsewhere finds the address for itself. */
#include "translate/plan.h"

typedef struct {
    Plan *plan;
    EdgeList edges;
    const float *frequencies; /* of each edge */
    uint64_t *busy;           /* for each node: the registers that cannot hold the address there */
    bool *is_based;           /* for each node, with the register being tried */
    size_t node_count;
} Chooser;

static uint64_t busy_in(const Plan *plan, uint32_t id)
{
    const BlockPlan *block = &plan->blocks[id];
    uint32_t count = plan->source[id].count;
    uint64_t busy = block->live[count];
    for (uint32_t i = 0; i < count; i++)
        busy |= block->live[i] | block->uses[i].written;
    if (plan->graph.blocks.items[id].ending == END_DISPATCH) { /* the jump needs one too */
        uint64_t free = flow_free_for_twin(plan->flow, &plan->source[id], &block->dispatch);
        busy |= free & (free - 1) ? 0 : free;
    }
    return block_insns(plan->flow, &plan->source[id])->traits & INSN_INDIVISIBLE ? UINT64_MAX : busy;
}

/* Gives the registers that are busy anywhere. */
static uint64_t find_busy(Chooser *chooser)
{
    const Plan *plan = chooser->plan;
    uint64_t anywhere = 0;
    chooser->busy[NODE_OUTSIDE] = UINT64_MAX;
    for (uint32_t id = 0; id < plan->graph.blocks.count; id++) {
        const GraphBlock *block = &plan->graph.blocks.items[id];
        uint64_t busy = chooser->busy[node_before(id)] = chooser->busy[node_after(id)] = busy_in(plan, id);
        if (block->ending == END_DISPATCH)
            chooser->busy[node_of_table(&plan->graph, block->table)] |= busy;
        anywhere |= busy;
    }
    return anywhere;
}

/* The node whose register a counter on the edge would use. */
static uint32_t counting_node(const Edge *edge)
{
    return edge->kind == EDGE_ENTRY ? edge->to : edge->from;
}

static bool make_based(Chooser *chooser, uint32_t node, unsigned reg)
{
    if (chooser->is_based[node] || (chooser->busy[node] >> reg & 1))
        return false;
    return chooser->is_based[node] = true;
}

static bool needs_load(const Chooser *chooser, const Edge *edge)
{
    return chooser->is_based[edge->to] && !chooser->is_based[edge->from];
}

/* Gives how often the address would have to be found. */
static float try_register(Chooser *chooser, unsigned reg)
{
    memset(chooser->is_based, chooser->plan->is_carried, chooser->node_count);
    chooser->is_based[NODE_OUTSIDE] = false;
    for (bool changed = true; changed;) {
        changed = false;
        for (const Edge *edge = chooser->edges.items + chooser->edges.count; edge-- > chooser->edges.items;) {
            if (edge->counted)
                changed |= make_based(chooser, counting_node(edge), reg);
            if (chooser->is_based[edge->to])
                changed |= make_based(chooser, edge->from, reg);
            if (edge->kind == EDGE_BODY && chooser->is_based[edge->from])
                changed |= make_based(chooser, edge->to, reg);
        }
    }
    float cost = 0;
    for (size_t i = 0; i < chooser->edges.count; i++) {
        const Edge *edge = &chooser->edges.items[i];
        int searches = needs_load(chooser, edge) + (edge->counted && !chooser->is_based[counting_node(edge)]);
        cost += (float)searches * chooser->frequencies[i];
    }
    return cost;
}

static unsigned choose_register(Chooser *chooser)
{
    Plan *plan = chooser->plan;
    const Target *target = plan->flow->target;
    uint64_t usable = target->convention->usable, idle = usable & ~find_busy(chooser);
    plan->is_carried = target->put_base_step && !plan->request->is_spread && (idle >> target->convention->carrier & 1);
    if (idle)
        return plan->is_carried ? target->convention->carrier : highest_register(idle);
    unsigned best = NO_REGISTER;
    float least = 0;
    for (size_t i = 0; i < chooser->edges.count; i++)
        least += chooser->edges.items[i].counted ? chooser->frequencies[i] : 0;
    for (; usable; usable &= usable - 1) {
        unsigned reg = (unsigned)__builtin_ctzll(usable);
        float cost = try_register(chooser, reg);
        best = cost < least ? reg : best;
        least = cost < least ? cost : least;
    }
    return best;
}

void plan_base(Plan *plan, EdgeList edges, const float *frequencies)
{
    size_t count = graph_node_count(&plan->graph);
    Chooser chooser = {
        plan, edges, frequencies, ARENA_NEW(plan->scratch, uint64_t, count), ARENA_NEW(plan->scratch, bool, count),
        count};
    plan->base = (uint8_t)choose_register(&chooser);
    if (plan->base == NO_REGISTER)
        return;
    try_register(&chooser, plan->base);
    VEC_EACH (edge, edges) {
        if (edge->kind == EDGE_CASE) {
            plan->cases.items[edge->owner].is_based = chooser.is_based[edge->from];
            plan->cases.items[edge->owner].loads_base = needs_load(&chooser, edge);
        } else if (edge->kind == EDGE_BODY) {
            plan->blocks[edge->owner].is_based = chooser.is_based[edge->from];
        } else if (needs_load(&chooser, edge)) {
            plan->blocks[edge->owner].loading_edges |= (uint8_t)(1U << edge->kind);
        }
    }
}
