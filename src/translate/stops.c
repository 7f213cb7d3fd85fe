/* stops.c: join the errands at each spot into sequences, together with the counter and the clock's step there.
 *
 * They must be one sequence, because a signal between two of them could leave the thread's counts at odds. */
#include "base/sorted.h"
#include "translate/plan.h"

/* So many of the longest records fit in a buffer's slack. */
enum { MOST_JOINED = 48 };

static void add_errand(Plan *plan, uint64_t key, Action action, Guard guard)
{
    VEC_PUSH(plan->scratch, plan->errands, (Errand){key, action, (uint8_t)guard, 0});
}

/* One after another, errands get different stripes. */
static int32_t stripe_of(const Plan *plan, int32_t first, size_t count)
{
    return first + (int32_t)((plan->region->first_block + plan->errands.count) % count * sizeof(int64_t));
}

static bool has_requests(const Plan *plan, size_t request_count, uint32_t owner, uint32_t spot)
{
    size_t at = count_below(plan->errands.items, request_count, sizeof(Errand), stop_key(owner, spot, STAGE_COUNTS));
    return at < request_count && plan->errands.items[at].key < stop_key(owner, spot, STAGES);
}

/* A counter on its own is no errand: it has quicker forms. */
static void add_counts(Plan *plan, EdgeList edges)
{
    static const uint32_t spots[] = {[EDGE_ENTRY] = SPOT_ARRIVAL,
                                     [EDGE_TAKEN] = SPOT_TAKEN,
                                     [EDGE_NEXT] = SPOT_NEXT,
                                     [EDGE_LEAVE] = SPOT_LEAVE,
                                     [EDGE_CASE] = SPOT_CASE};
    size_t request_count = plan->errands.count;
    VEC_EACH (edge, edges) {
        uint32_t owner = edge->owner;
        if (!edge->counted || (edge->kind == EDGE_ENTRY && plan->blocks[owner].is_replaced))
            continue;
        uint32_t spot = edge->kind == EDGE_BODY ? SPOT_BODY + plan->blocks[owner].count_before : spots[edge->kind];
        uint64_t key = stop_key(owner, spot, STAGE_COUNTS);
        int32_t step = plan->has_clock ? clock_step(plan, edge) : 0;
        if (step)
            add_errand(plan, key,
                       (Action){ACTION_ADD, .subject = stripe_of(plan, PROBE_CLOCK, CLOCK_STRIPES), .amount = step},
                       GUARD_NONE);
        if (plan->counts_flow && (step || has_requests(plan, request_count, owner, spot))) {
            uint32_t counter =
                edge->kind == EDGE_CASE ? plan->cases.items[owner].counter : plan->blocks[owner].counters[edge->kind];
            add_errand(plan, key, (Action){ACTION_COUNT, .subject = (int32_t)counter}, GUARD_NONE);
        }
    }
}

static void add_alarms(Plan *plan)
{
    enum { USUAL_PASS = 32 };
    uint32_t probe = plan->request->probes->helpers.ring_alarm, longest = 0;
    for (uint32_t id = 0; probe && id < plan->region->block_count; id++)
        longest = plan->source[id].count > longest ? plan->source[id].count : longest;
    for (uint32_t id = 0; probe && id < plan->region->block_count; id++) {
        if (id != 0 && !plan->blocks[id].is_loop_head)
            continue;
        Formula executed = formula_of(FORMULA_EXECUTED, NO_SOURCE, 0);
        add_errand(plan, stop_key(id, SPOT_BODY + plan->blocks[id].count_before, STAGE_GUARDED),
                   (Action){ACTION_CALL, 1, stripe_of(plan, PROBE_PATIENCE, PATIENCE_STRIPES),
                            (int32_t)longest + USUAL_PASS, probe,
                            .values = arena_copy(plan->scratch, &executed, sizeof executed)},
                   GUARD_ALARM);
    }
}

static Sequence start_sequence(const Plan *plan, uint32_t id, uint32_t spot)
{
    const Flow *flow = plan->flow;
    Sequence sequence = {.live = UINT64_MAX};
    if (spot >= SPOT_LEAVE)
        return sequence;
    const Block *source = &plan->source[id];
    const GraphBlock *block = &plan->graph.blocks.items[id];
    if (spot >= SPOT_TAKEN) {
        sequence.live = live_registers_at(plan, spot == SPOT_TAKEN ? block->taken : block->next);
        sequence.keeps_flags = has_live_flags(flow, spot == SPOT_TAKEN ? source->taken : source->next);
    } else {
        uint32_t index = spot < SPOT_BODY ? 0 : spot - SPOT_BODY;
        sequence.live = plan->blocks[id].live[index];
        sequence.keeps_flags = plan->blocks[id].live_flags[index];
    }
    return sequence;
}

static bool can_join(const Errand *first, const Errand *errand)
{
    return errand->depth || (key_stage(first->key) > STAGE_GUARDED && errand - first < MOST_JOINED &&
                             errand->key < first->key - key_stage(first->key) + STAGE_CAPTURE);
}

static const Errand *add_stop(Plan *plan, const Errand *first, const Errand *limit)
{
    uint32_t id = key_owner(first->key), spot = key_spot(first->key);
    const Errand *end = first + 1;
    while (end < limit && can_join(first, end))
        end++;
    Stop stop = {first->key, first->guard, start_sequence(plan, id, spot)};
    Action *actions = ARENA_NEW(plan->scratch, Action, (size_t)(end - first));
    ProbeNeeds needs = {0};
    for (const Errand *errand = first; errand < end; errand++) {
        Action *action = &actions[stop.sequence.count++];
        *action = errand->action;
        needs.record_bytes += action->kind == ACTION_RECORD ? record_size(action->value_count) : 0;
        while (action->kind == ACTION_IF && errand + 1 + action->amount < end &&
               errand[1 + action->amount].depth > errand->depth)
            action->amount++;
        for (Formula *value = action->values; value < action->values + action->value_count; value++)
            value->offset += value->kind == FORMULA_EXECUTED ? clock_lag(plan, id, spot, key_stage(errand->key)) : 0;
    }
    raise_needs(&plan->needs, needs);
    stop.sequence.actions = actions;
    stop.sequence.first_label = plan->label_count + GUARD_LABELS;
    stop.guard = stop.sequence.keeps_flags || !plan->flow->target->probes->put_guard
                     ? GUARD_NONE
                     : stop.guard; /* the runtime tests again anyway */
    plan->label_count += GUARD_LABELS + labels_for(stop.sequence.count);
    VEC_PUSH(plan->scratch, plan->stops, stop);
    return end;
}

static void note_code(Plan *plan, uint32_t owner, uint32_t spot)
{
    if (spot == SPOT_CASE)
        plan->cases.items[owner].has_stops = true;
    else if (spot <= SPOT_ARRIVAL || spot == SPOT_TAKEN)
        plan->blocks[owner].stopped_edges |= 1U << (spot == SPOT_TAKEN ? EDGE_TAKEN : EDGE_ENTRY);
}

void plan_stops(Plan *plan, EdgeList edges)
{
    plan->label_count = (uint32_t)(plan->graph.blocks.count * LABELS_PER_BLOCK + plan->cases.count);
    if (!plan->errands.count && !plan->has_clock)
        return;
    VEC_SORT(plan->errands);
    add_counts(plan, edges);
    add_alarms(plan);
    VEC_SORT(plan->errands);
    plan_live_registers(plan);
    const Errand *end = plan->errands.items + plan->errands.count;
    for (const Errand *errand = plan->errands.items; errand < end;) {
        uint32_t owner = key_owner(errand->key), spot = key_spot(errand->key);
        if (spot <= SPOT_ARRIVAL && !plan->graph.blocks.items[owner].is_entry) {
            errand++;
            continue;
        }
        note_code(plan, owner, spot);
        errand = add_stop(plan, errand, end);
    }
}
