/* place.c: choose where the counters go.
 *
 * Flow into a node equals flow out of it, so only edges outside a spanning tree need counters. An edge's cost is how
 * often it is likely to run times the price of counting it there, and the costliest go in the tree, where they are
 * free. A block's body is an edge too, and usually the cheapest: it needs no jump, and somewhere in it the flags are
 * dead. */
#include "graph/estimate.h"
#include "graph/spanning.h"
#include "translate/plan.h"

/* Prices, in plain counts. */
#define PRICE_OF_KEEPING_FLAGS 3.0F
#define PRICE_OF_BORROWING 0.5F
#define PRICE_OF_JUMP 2.0F
#define PRICE_OF_JUMP_BESIDE_LONG_COUNTS 0.3F /* with a Convention, a count is three or four instructions */
#define PRICE_OF_STUB 0.1F
/* A block's only way out is as good as its body, so it is never counted. */
#define NEVER_COUNTED 1e35F

/* Compilers let the likelier way fall through, and move what hardly ever runs out of the function. */
#define ODDS_OF_FALLING 0.62F
#define ODDS_OF_TAKING 0.38F
#define ODDS_OF_RARE 0.005F

typedef struct {
    NodeEstimate *nodes; /* the blocks, then the tables, then the outside */
    VEC(Arc) arcs;
    uint32_t *first_arc; /* of each node */
} Estimates;

static bool is_rare(const Plan *plan, uint32_t block)
{
    const Flow *flow = plan->flow;
    if (block == NO_BLOCK)
        return true;
    const Block *target = &flow->blocks.items[block];
    FlowKind kind = block_last(flow, target)->flow;
    if (target->region != plan->source->region)
        return !(flow_marks(flow, block_address(flow, block)) & (MARK_CALLED | MARK_TAKEN));
    return kind == FLOW_STOP || (flow_is_call(kind) && target->next == NO_BLOCK);
}

static void add_arc(const Plan *plan, Estimates *estimates, uint32_t from, uint32_t to, float odds)
{
    uint32_t outside = (uint32_t)plan->graph.blocks.count + plan->graph.table_count;
    VEC_PUSH(plan->scratch, estimates->arcs, (Arc){from, to == NO_BLOCK ? outside : to, .odds = odds});
}

static void add_block_arcs(const Plan *plan, Estimates *estimates, uint32_t id)
{
    const GraphBlock *block = &plan->graph.blocks.items[id];
    const Block *source = &plan->source[id];
    uint32_t count = (uint32_t)plan->graph.blocks.count;
    estimates->first_arc[id] = (uint32_t)estimates->arcs.count;
    if (block->ending == END_BRANCH) {
        add_arc(plan, estimates, id, block->next, is_rare(plan, source->next) ? ODDS_OF_RARE : ODDS_OF_FALLING);
        add_arc(plan, estimates, id, block->taken, is_rare(plan, source->taken) ? ODDS_OF_RARE : ODDS_OF_TAKING);
    } else if (block->ending == END_FALL || block->ending == END_JUMP) {
        add_arc(plan, estimates, id, block->ending == END_FALL ? block->next : block->taken, 1);
    } else if (block->ending == END_DISPATCH) {
        add_arc(plan, estimates, id, count + block->table, 1);
    } else if (id + 1 < count && plan->blocks[id + 1].arrival == ARRIVES_BY_RETURN) {
        add_arc(plan, estimates, id, id + 1, 1);
    }
}

/* How often a block is entered from outside, other than by a return, for each call of the region. */
static float entry_frequency(const Plan *plan, uint32_t id)
{
    const GraphBlock *block = &plan->graph.blocks.items[id];
    if (id == 0 || (flow_marks(plan->flow, block->address) & MARK_CALLED))
        return 1;
    return block->is_entry ? ODDS_OF_RARE : 0;
}

static Estimates estimate(Plan *plan)
{
    const RegionGraph *graph = &plan->graph;
    uint32_t count = (uint32_t)graph->blocks.count, nodes = count + graph->table_count + 1;
    Estimates estimates = {ARENA_NEW(plan->scratch, NodeEstimate, nodes),
                           .first_arc = ARENA_NEW(plan->scratch, uint32_t, nodes)};
    VEC_RESERVE(plan->scratch, estimates.arcs, 2 * graph->blocks.count + graph->cases.count);
    for (uint32_t id = 0; id < count; id++) {
        estimates.nodes[id].frequency = entry_frequency(plan, id);
        add_block_arcs(plan, &estimates, id);
    }
    estimates.first_arc[count] = (uint32_t)estimates.arcs.count;
    VEC_EACH (choice, graph->cases)
        add_arc(plan, &estimates, count + choice->table, choice->block, choice->block == NO_BLOCK ? ODDS_OF_RARE : 1);
    estimate_frequencies(plan->scratch, estimates.nodes, nodes, estimates.arcs.items, estimates.arcs.count);
    for (uint32_t id = 0; id < count; id++)
        plan->blocks[id].is_loop_head = estimates.nodes[id].is_loop_head;
    return estimates;
}

static float frequency_of(const Plan *plan, const Estimates *estimates, const Edge *edge)
{
    uint32_t id = edge->owner;
    switch ((EdgeKind)edge->kind) {
    case EDGE_ENTRY:
        return entry_frequency(plan, id) +
               (plan->blocks[id].arrival == ARRIVES_BY_RETURN ? estimates->nodes[id - 1].frequency : 0);
    case EDGE_NEXT:
        return estimates->arcs.items[estimates->first_arc[id]].frequency;
    case EDGE_TAKEN:
        return estimates->arcs.items[estimates->first_arc[id + 1] - 1].frequency;
    case EDGE_CASE:
        return estimates->arcs.items[estimates->first_arc[plan->graph.blocks.count] + id].frequency;
    case EDGE_LEAVE:
        return 0;
    default:
        return estimates->nodes[id].frequency;
    }
}

/* The block that an edge leads to by a jump, or NO_BLOCK. */
static uint32_t jumped_to(const Plan *plan, const Edge *edge)
{
    if (edge->kind == EDGE_CASE)
        return plan->graph.cases.items[edge->owner].block;
    if (edge->kind == EDGE_TAKEN)
        return plan->graph.blocks.items[edge->owner].taken;
    return edge->kind == EDGE_ENTRY ? edge->owner : NO_BLOCK;
}

static bool can_lead_in(const Plan *plan, const Edge *edge)
{
    uint32_t block = jumped_to(plan, edge);
    return block != NO_BLOCK && (plan->blocks[block].arrival == ARRIVES_NEVER ||
                                 (plan->blocks[block].arrival == ARRIVES_BY_RETURN && edge->kind == EDGE_ENTRY));
}

/* What it adds to a count before an instruction that the flags are live, or that registers must be borrowed. */
static float extra_price(const Plan *plan, uint32_t id, uint32_t index, bool keeps_flags)
{
    const Convention *convention = plan->flow->target->convention;
    if (!convention)
        return keeps_flags ? PRICE_OF_KEEPING_FLAGS : 0;
    if (block_insns(plan->flow, &plan->source[id])[index].traits & INSN_INDIVISIBLE)
        return NEVER_COUNTED;
    uint64_t free = convention->usable & ~plan->blocks[id].live[index];
    return free & (free - 1) ? 0 : free ? PRICE_OF_BORROWING : 2 * PRICE_OF_BORROWING;
}

/* The earliest of the cheapest points in the body. A twin jump replaces all from its load on. Gives its extra price. */
static float find_counting_point(Plan *plan, uint32_t id)
{
    const Block *source = &plan->source[id];
    BlockPlan *block = &plan->blocks[id];
    const Insn *insns = block_insns(plan->flow, source);
    size_t latest = plan->graph.blocks.items[id].ending == END_DISPATCH ? block->dispatch.load : source->count;
    uint8_t live = source->flags_out;
    float least = NEVER_COUNTED;
    for (uint32_t i = source->count; i--;) {
        live = live_before(&insns[i], live) & plan->flow->target->flags;
        float price = extra_price(plan, id, i, live);
        if (price <= least && i <= latest) {
            block->count_before = i;
            block->count_keeps_flags = live;
            least = price;
        }
    }
    return least;
}

/* The same for an edge into a block of the module. */
static float extra_price_at(const Plan *plan, uint32_t block)
{
    uint32_t local = block - plan->region->first_block;
    if (block != NO_BLOCK && local < plan->region->block_count)
        return extra_price(plan, local, 0, has_live_flags(plan->flow, block));
    return has_live_flags(plan->flow, block) ? PRICE_OF_KEEPING_FLAGS : 0;
}

static float cost_of(Plan *plan, const Estimates *estimates, const Edge *edge)
{
    uint32_t id = edge->owner;
    float jump = plan->flow->target->convention ? PRICE_OF_JUMP_BESIDE_LONG_COUNTS : PRICE_OF_JUMP;
    float price = 1, stub = can_lead_in(plan, edge) ? PRICE_OF_STUB : jump;
    switch ((EdgeKind)edge->kind) {
    case EDGE_ENTRY:
        price += stub + extra_price(plan, id, 0, plan->source[id].flags_in);
        break;
    case EDGE_BODY:
        price += find_counting_point(plan, id);
        break;
    case EDGE_TAKEN:
    case EDGE_NEXT:
        if (plan->graph.blocks.items[id].ending != END_BRANCH)
            return NEVER_COUNTED;
        price += edge->kind == EDGE_TAKEN ? stub : PRICE_OF_STUB;
        price += extra_price_at(plan, edge->kind == EDGE_TAKEN ? plan->source[id].taken : plan->source[id].next);
        break;
    case EDGE_LEAVE:
        return plan->graph.blocks.items[id].ending == END_DISPATCH ? 0 : NEVER_COUNTED;
    case EDGE_DISPATCH:
        return NEVER_COUNTED;
    case EDGE_CASE:
        price += plan->cases.items[id].restores_result ? 0 : stub;
        break;
    }
    return price >= NEVER_COUNTED ? NEVER_COUNTED : price * frequency_of(plan, estimates, edge);
}

static void choose_tree(Plan *plan, const Estimates *estimates, EdgeList edges)
{
    float *costs = ARENA_NEW(plan->scratch, float, edges.count);
    for (size_t i = 0; i < edges.count; i++)
        costs[i] = cost_of(plan, estimates, &edges.items[i]);
    choose_counted_edges(plan->scratch, edges, costs, graph_node_count(&plan->graph));
}

static void number_counters(Plan *plan, EdgeList edges)
{
    VEC_EACH (edge, edges) {
        if (edge->counted && edge->kind == EDGE_CASE) {
            plan->graph.cases.items[edge->owner].counted = true;
            plan->cases.items[edge->owner].counter = plan->counter_count++;
        } else if (edge->counted) {
            plan->graph.blocks.items[edge->owner].counted |= (uint8_t)(1U << edge->kind);
            plan->blocks[edge->owner].counters[edge->kind] = plan->counter_count++;
        }
    }
}

static bool needs_code(const Plan *plan, const Edge *edge)
{
    if (edge->kind == EDGE_CASE)
        return case_has_code(plan, edge->owner);
    return has_code(plan, edge->owner, edge->kind) ||
           (edge->kind == EDGE_ENTRY && (plan->source[edge->owner].traits & BLOCK_ORIGINAL_RETURN));
}

static void choose_lead_ins(Plan *plan, const Estimates *estimates, EdgeList edges)
{
    float *best = ARENA_NEW(plan->scratch, float, plan->graph.blocks.count);
    for (size_t id = 0; id < plan->graph.blocks.count; id++)
        plan->blocks[id].lead_in_kind = NO_LEAD_IN;
    VEC_EACH (edge, edges) {
        if (!needs_code(plan, edge) || !can_lead_in(plan, edge))
            continue;
        uint32_t id = jumped_to(plan, edge);
        float frequency = frequency_of(plan, estimates, edge);
        if (frequency >= best[id]) {
            best[id] = frequency;
            plan->blocks[id].lead_in_kind = edge->kind;
            plan->blocks[id].lead_in_owner = edge->owner;
        }
    }
}

/* Probes are slow enough not to gain by it. */
static void choose_base(Plan *plan, const Estimates *estimates, EdgeList edges)
{
    if (!plan->flow->target->put_base || !plan->counts_flow || plan->stops.count)
        return;
    float *frequencies = ARENA_NEW(plan->scratch, float, edges.count);
    for (size_t i = 0; i < edges.count; i++)
        frequencies[i] = frequency_of(plan, estimates, &edges.items[i]);
    plan_base(plan, edges, frequencies);
}

void plan_placement(Plan *plan)
{
    if (plan->flow->live_registers) {
        plan_register_uses(plan);
        plan_live_registers(plan);
    }
    Estimates estimates = estimate(plan);
    EdgeList edges = graph_edges(plan->scratch, &plan->graph);
    if (plan->counts_flow || plan->has_clock)
        choose_tree(plan, &estimates, edges);
    if (plan->counts_flow)
        number_counters(plan, edges);
    if (plan->has_clock)
        plan_clock(plan, edges);
    plan_stops(plan, edges);
    choose_base(plan, &estimates, edges);
    choose_lead_ins(plan, &estimates, edges);
}
