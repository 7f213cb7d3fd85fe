/* clock.c: count a thread's instructions in one word, with no more adds than there are counters.
 *
 * Along the edges of the spanning tree nothing is added, so at each node the clock is behind by an amount that is known
 * beforehand. Each other edge adds what makes that true at its far end. Outside the region it is behind by nothing. */
#include "translate/plan.h"

static int32_t instructions_on(const Plan *plan, const Edge *edge)
{
    return edge->kind == EDGE_BODY ? (int32_t)plan->source[edge->owner].count : 0;
}

void plan_clock(Plan *plan, EdgeList edges)
{
    uint32_t node_count = graph_node_count(&plan->graph);
    plan->lags = ARENA_NEW(plan->scratch, int32_t, node_count);
    /* Each node's ends of tree edges are chained. An end is numbered 1 plus twice its edge, and 1 more at `to`. */
    uint32_t *first = ARENA_NEW(plan->scratch, uint32_t, node_count);
    uint32_t *next = ARENA_NEW(plan->scratch, uint32_t, 2 * edges.count + 1);
    for (uint32_t end = 1; end <= 2 * edges.count; end++) {
        const Edge *edge = &edges.items[(end - 1) / 2];
        uint32_t *chain = &first[end % 2 ? edge->from : edge->to];
        next[end] = *chain;
        *chain = edge->counted ? *chain : end;
    }
    bool *is_reached = ARENA_NEW(plan->scratch, bool, node_count);
    uint32_t *queue = ARENA_NEW(plan->scratch, uint32_t, node_count);
    is_reached[NODE_OUTSIDE] = true;
    for (size_t done = 0, count = 1; done < count; done++) {
        for (uint32_t end = first[queue[done]]; end; end = next[end]) {
            const Edge *edge = &edges.items[(end - 1) / 2];
            uint32_t other = end % 2 ? edge->to : edge->from;
            if (is_reached[other])
                continue;
            is_reached[other] = true;
            plan->lags[other] = plan->lags[queue[done]] + (end % 2 ? 1 : -1) * instructions_on(plan, edge);
            queue[count++] = other;
        }
    }
}

int32_t clock_step(const Plan *plan, const Edge *edge)
{
    return plan->lags[edge->from] + instructions_on(plan, edge) - plan->lags[edge->to];
}

int32_t clock_lag(const Plan *plan, uint32_t id, uint32_t spot, Stage stage)
{
    const GraphBlock *block = &plan->graph.blocks.items[id];
    if (spot == SPOT_RETURN || (spot == SPOT_ARRIVAL && plan->blocks[id].is_replaced))
        return 0;
    if (spot == SPOT_TAKEN && (block_last(plan->flow, &plan->source[id])->traits & INSN_CONDITIONAL))
        return plan->lags[node_before(block->taken)] - 1;
    if (spot >= SPOT_TAKEN)
        return plan->lags[node_before(spot == SPOT_TAKEN ? block->taken : block->next)];
    uint32_t index = spot == SPOT_ARRIVAL ? 0 : spot - SPOT_BODY;
    bool is_past_step = spot != SPOT_ARRIVAL && index >= plan->blocks[id].count_before + (stage < STAGE_COUNTS);
    return (int32_t)index +
           (is_past_step ? plan->lags[node_after(id)] - (int32_t)block->instructions : plan->lags[node_before(id)]);
}
