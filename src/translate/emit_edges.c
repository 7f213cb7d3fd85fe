/* emit_edges.c: write the code that belongs to an edge: its stops, its counter, and the jump to where it leads. */
#include "translate/emit_places.h"

void emit_goto(Emitter *emitter, Destination to)
{
    Position position = position_of(emitter, to);
    stand_at(emitter, to, to.local != NO_BLOCK && emitter->plan->blocks[to.local].is_based);
    if (to.global == NO_BLOCK) {
        emitter->target->put_escape(&emitter->code, to.address | to.mode, position);
    } else {
        code_mark(&emitter->code, position);
        emitter->target->put_jump(&emitter->code, place_of(to));
    }
}

/* A call, a return or an indirect jump with a condition is counted as having left before it is made. */
static Position position_after_edge(const Emitter *emitter, uint32_t id, EdgeKind kind, Destination to)
{
    return kind == EDGE_TAKEN && is_conditional(emitter, id) ? (Position){last_insn(emitter, id)->address, WAY_OPAQUE}
                                                             : position_of(emitter, to);
}

void emit_branch_count(Emitter *emitter, uint32_t id, EdgeKind kind, Destination to)
{
    Position after = position_after_edge(emitter, id, kind, to);
    Position decided = with_state(last_position(emitter, id), emitter->decided_states[id]);
    use_frame_of(emitter, to, decided.address);
    stand_at_end(emitter, id); /* a signal makes the branch start again */
    if (!emit_stops(emitter, id, kind == EDGE_TAKEN ? SPOT_TAKEN : SPOT_NEXT, &decided, after) &&
        is_counted(graph_block(emitter, id), kind))
        emitter->target->put_count(&emitter->code, emitter->plan->blocks[id].counters[kind],
                                   has_live_flags(emitter->flow, to.global), decided, after);
    emit_base_on_edge(emitter, id, kind, to);
}

bool is_copied(const Emitter *emitter, uint32_t id, const Insn *insn)
{
    return insn->flow == FLOW_ON || insn->flow == FLOW_STOP ||
           (insn->flow == FLOW_RETURN && !(emitter->plan->region->traits & REGION_LOOKS_UP_RETURNS) &&
            !((insn->traits & INSN_CONDITIONAL) && has_code(emitter->plan, id, EDGE_TAKEN)));
}

bool has_taken_code(const Emitter *emitter, uint32_t id)
{
    const GraphBlock *block = graph_block(emitter, id);
    if (is_conditional(emitter, id))
        return !is_copied(emitter, id, last_insn(emitter, id));
    return block->ending == END_BRANCH &&
           (has_code(emitter->plan, id, EDGE_TAKEN) || emitter->plan->source[id].taken == NO_BLOCK);
}

void emit_taken_code(Emitter *emitter, uint32_t id)
{
    bind_label(emitter, label(id, LABEL_TAKEN));
    emit_branch_count(emitter, id, EDGE_TAKEN, taken_of(emitter, id));
}

bool has_case_code(const Emitter *emitter, uint32_t choice)
{
    return case_has_code(emitter->plan, choice) || case_of(emitter, choice).global == NO_BLOCK;
}

void emit_case_code(Emitter *emitter, uint32_t choice)
{
    const GraphCase *item = &emitter->plan->graph.cases.items[choice];
    const CasePlan *plan = &emitter->plan->cases.items[choice];
    unsigned result = emitter->plan->twins.items[item->table].result;
    Position arrived = position_of(emitter, case_of(emitter, choice));
    uint32_t state = (arrived.state & WAY_OPAQUE) | WAY_MIDWAY |
                     (plan->restores_result ? emitter->target->lacks_address(result) : 0);
    bind_label(emitter, case_label(emitter, choice));
    stand_at(emitter, case_of(emitter, choice), plan->is_based);
    Position chosen = with_state(arrived, state);
    if (!emit_stops(emitter, choice, SPOT_CASE, &chosen, chosen) && item->counted)
        emitter->target->put_count(&emitter->code, plan->counter, false, with_state(arrived, state | WAY_PENDING),
                                   arrived);
    if (plan->restores_result) {
        code_mark(&emitter->code, with_state(arrived, state));
        emitter->target->put_address(&emitter->code, result, item->address);
    }
    if (plan->loads_base)
        emit_base(emitter, item->block, with_state(arrived, WAY_MIDWAY));
}
