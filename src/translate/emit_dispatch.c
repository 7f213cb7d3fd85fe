/* emit_dispatch.c: write a jump through the twin of a table, and the look-up for when the analysis was wrong. */
#include "base/sorted.h"
#include "translate/emit_places.h"

/* The instructions that a twin jump passes over run before the load that they used to follow. */
static Position dispatch_position(const Emitter *emitter, uint32_t id)
{
    const Dispatch *dispatch = &emitter->plan->blocks[id].dispatch;
    const Block *source = &emitter->plan->source[id];
    size_t replaced = 1U + (dispatch->load != source->count - 1) + (dispatch->add != dispatch->load);
    bool is_reordered = !dispatch->is_whole && source->count - dispatch->load > replaced;
    return (Position){block_insns(emitter->flow, source)[dispatch->load].address,
                      WAY_AFTER |
                          (has_stops(emitter->plan, id, SPOT_BODY + (uint32_t)dispatch->load) ? WAY_PROBED : 0) |
                          (is_reordered ? WAY_OPAQUE : 0)};
}

Place case_place(const Emitter *emitter, const Twin *twin, uint64_t address)
{
    const GraphCase *cases = &emitter->plan->graph.cases.items[twin->first_case];
    uint32_t choice = twin->first_case + (uint32_t)count_below(cases, twin->case_count, sizeof *cases, address);
    return has_case_code(emitter, choice) ? case_label(emitter, choice) : place_of(case_of(emitter, choice));
}

static const Place *inline_cases(const Emitter *emitter, const Twin *twin)
{
    size_t count = emitter->target->has_inline_twins ? twin->table->targets.count : 0;
    Place *places = count ? ARENA_NEW(emitter->plan->scratch, Place, count) : NULL;
    for (size_t i = 0; i < count; i++)
        places[i] = case_place(emitter, twin, twin->table->targets.items[i]);
    return places;
}

void emit_dispatch(Emitter *emitter, uint32_t id, Run run)
{
    const Dispatch *dispatch = &emitter->plan->blocks[id].dispatch;
    const Twin *twin = &emitter->plan->twins.items[graph_block(emitter, id)->table];
    Position at = dispatch_position(emitter, id);
    code_mark(&emitter->code, at);
    if (dispatch->is_whole && emitter->target->convention)
        set_registers(emitter, ~flow_free_for_twin(emitter->flow, &emitter->plan->source[id], dispatch),
                      emitter->code.is_based);
    for (size_t i = dispatch->load + 1; i + 1 < run.count && !dispatch->is_whole; i++)
        if (i != dispatch->add)
            emitter->target->put_copy(&emitter->code, &run.insns[i], run_bytes(run, i), at);
    TwinJump jump = {*dispatch,
                     run,
                     twin->table->address,
                     twin->table->targets.count,
                     {PLACE_POINTER, twin->first_pointer},
                     label(id, LABEL_ASIDE),
                     inline_cases(emitter, twin),
                     emitter->plan->source[id].flags_out};
    emitter->target->put_twin_jump(&emitter->code, &jump, at);
}

void emit_failed_dispatch(Emitter *emitter, uint32_t id)
{
    const BlockPlan *plan = &emitter->plan->blocks[id];
    Run run = block_run(emitter->flow, &emitter->plan->source[id]);
    size_t last = run.count - 1;
    Position at = with_state(dispatch_position(emitter, id), WAY_OPAQUE), left = {at.address, WAY_OPAQUE};
    stand_before(emitter, id, plan->dispatch.load);
    code_mark(&emitter->code, at);
    if (emit_stops(emitter, id, SPOT_LEAVE, &at, left)) {
        code_mark(&emitter->code, left);
    } else if (is_counted(graph_block(emitter, id), EDGE_LEAVE)) {
        emitter->target->put_count(&emitter->code, plan->counters[EDGE_LEAVE], false, at, left);
        code_mark(&emitter->code, left);
    }
    for (size_t i = plan->dispatch.load; i < last; i++) {
        stand_before(emitter, id, i);
        if (i == plan->dispatch.load || i == plan->dispatch.add || plan->dispatch.is_whole)
            emitter->target->put_copy(&emitter->code, &run.insns[i], run_bytes(run, i), left);
    }
    stand_at_end(emitter, id);
    emitter->target->put_search(&emitter->code, &run.insns[last], run_bytes(run, last), left);
}
