/* emit_transfers.c: write the call, jump, return or system call that ends a block, and its parts out of line. */
#include "translate/emit_places.h"

static void emit_call(Emitter *emitter, uint32_t id, Position at)
{
    uint32_t callee = emitter->plan->source[id].taken;
    bool is_original = takes_original_return(emitter, callee);
    Place place =
        callee == NO_BLOCK ? label(id, LABEL_ASIDE) : (Place){is_original ? PLACE_CALLEE : PLACE_ENTRY, callee};
    const Insn *insn = last_insn(emitter, id);
    size_t start = emitter->code.bytes.size;
    emitter->code.callee_mode = callee == NO_BLOCK ? insn->mode : taken_of(emitter, id).mode;
    if (is_original)
        code_mark(&emitter->code, at);
    else if (callee != NO_BLOCK)
        place = emit_handover(emitter, callee);
    emitter->target->put_call(&emitter->code, place, is_original ? insn_end(insn) : 0,
                              emitter->plan->source[id].free_spares, at);
    if (!is_original && !is_conditional(emitter, id))
        code_mark_moved(&emitter->code, at, start, insn->length);
}

/* A call that tests the stub's slot itself. If another module has taken the symbol over, the rest is out of line. */
static void emit_expected_call(Emitter *emitter, uint32_t id, Position at)
{
    const Relocation *slot = flow_stub_slot(emitter->flow, emitter->plan->source[id].taken);
    code_mark(&emitter->code, at);
    bind_label(emitter, label(id, LABEL_TAKEN));
    Place callee = emit_handover(emitter, callee_of(emitter, id));
    emitter->code.callee_mode = (uint8_t)(slot->value & emitter->flow->image->mode_mask);
    if (!is_sealed_call(emitter->plan, &emitter->plan->source[id]))
        emitter->target->put_slot_test(&emitter->code, slot->address, slot->value, label(id, LABEL_ASIDE));
    if (last_insn(emitter, id)->flow == FLOW_CALL)
        emitter->target->put_call(&emitter->code, callee, 0, 0, at);
    else
        emitter->target->put_jump(&emitter->code, callee);
}

static void emit_unexpected_call(Emitter *emitter, uint32_t id)
{
    const Block *source = &emitter->plan->source[id];
    bool is_call = last_insn(emitter, id)->flow == FLOW_CALL;
    code_mark(&emitter->code, with_state(last_position(emitter, id), WAY_MIDWAY));
    emitter->target->put_slot_branch(&emitter->code, flow_stub_slot(emitter->flow, source->taken)->address, is_call);
    if (!is_call)
        return;
    Destination next = next_of(emitter, id);
    next.local = NO_BLOCK;
    emitter->code.frame = last_insn(emitter, id)->address;
    emit_goto(emitter, next);
}

static Lookup lookup_of(const Emitter *emitter, uint32_t id)
{
    const Block *source = &emitter->plan->source[id];
    bool is_call = last_insn(emitter, id)->flow == FLOW_CALL_INDIRECT;
    bool leaves_address =
        (emitter->plan->region->traits & REGION_LEAVES_RETURN) || emitter->plan->request->probes->has_wraps;
    return (Lookup){source->flags_out, source->free_spares, is_call && emitter->plan->request->precise,
                    label(id, LABEL_ASIDE), leaves_address};
}

static void emit_indirect(Emitter *emitter, uint32_t id, const uint8_t *bytes, Position at)
{
    const Flow *flow = emitter->flow;
    const Insn *insn = last_insn(emitter, id);
    const Relocation *slot = flow_slot_of(flow, insn);
    bool is_call = insn->flow == FLOW_CALL_INDIRECT;
    Lookup lookup = lookup_of(emitter, id);
    if (slot && !slot->is_defined_here && !lookup.pushes_original && !flow->options.is_hosted) {
        code_mark(&emitter->code, at);
        emitter->target->put_slot_branch(&emitter->code, slot->address, is_call);
        return;
    }
    uint32_t expected = slot && !is_call ? flow_block_for(flow, slot->value) : NO_BLOCK;
    if (can_test_slot(flow, &emitter->plan->source[id]) && expected != NO_BLOCK &&
        (flow->blocks.items[expected].traits & BLOCK_ENTRY))
        emitter->target->put_slot_shortcut(&emitter->code, slot->address, slot->value, (Place){PLACE_ENTRY, expected},
                                           at);
    emitter->target->put_indirect(&emitter->code, insn, bytes, &lookup, at);
}

static void emit_branch(Emitter *emitter, uint32_t id, const uint8_t *bytes, Position at)
{
    Place place = has_taken_code(emitter, id) ? label(id, LABEL_TAKEN) : place_of(taken_of(emitter, id));
    emitter->decided_states[id] = emitter->target->put_branch(&emitter->code, last_insn(emitter, id), bytes, place, at);
    emit_branch_count(emitter, id, EDGE_NEXT, next_of(emitter, id));
}

void emit_transfer(Emitter *emitter, uint32_t id, Run run)
{
    const Insn *insn = last_insn(emitter, id);
    const uint8_t *bytes = run_bytes(run, run.count - 1);
    Position at = last_position(emitter, id);
    unsigned result = graph_block(emitter, id)->skips_stub
                          ? flow_thunk_register(emitter->flow, emitter->plan->source[id].taken)
                          : NO_REGISTER;
    if (calls_in_place(emitter, id)) {
        code_mark(&emitter->code, with_state(at, WAY_IN_PLACE));
        emitter->target->put_jump(&emitter->code, (Place){PLACE_ORIGINAL, insn->address});
    } else if (result != NO_REGISTER) {
        code_mark(&emitter->code, at);
        emitter->target->put_address(&emitter->code, result, insn_end(insn));
    } else if (graph_block(emitter, id)->skips_stub && callee_of(emitter, id) != NO_BLOCK) {
        emit_expected_call(emitter, id, at);
    } else if (graph_block(emitter, id)->skips_stub) {
        code_mark(&emitter->code, at);
        emitter->target->put_slot_branch(&emitter->code,
                                         flow_stub_slot(emitter->flow, emitter->plan->source[id].taken)->address,
                                         insn->flow == FLOW_CALL);
    } else if (insn->flow == FLOW_BRANCH || is_conditional(emitter, id)) {
        emit_branch(emitter, id, bytes, at);
    } else if (insn->flow == FLOW_JUMP && emitter->plan->source[id].taken != NO_BLOCK &&
               (insn->traits & INSN_SWITCHES_MODE)) {
        emitter->target->put_branch(&emitter->code, insn, bytes, place_of(taken_of(emitter, id)), at);
    } else if (insn->flow == FLOW_JUMP && emitter->plan->source[id].taken != NO_BLOCK &&
               emitter->plan->blocks[id].loading_edges >> EDGE_TAKEN & 1) {
        code_mark(&emitter->code, at);
        emit_base_on_edge(emitter, id, EDGE_TAKEN, taken_of(emitter, id));
        emitter->target->put_jump(&emitter->code, place_of(taken_of(emitter, id)));
    } else if (insn->flow == FLOW_JUMP && emitter->plan->source[id].taken != NO_BLOCK) {
        size_t start = emitter->code.bytes.size;
        Destination to = taken_of(emitter, id);
        emitter->target->put_jump(&emitter->code,
                                  to.local == NO_BLOCK ? emit_handover(emitter, to.global) : place_of(to));
        code_mark_moved(&emitter->code, at, start, insn->length);
    } else if (insn->flow == FLOW_JUMP) {
        emitter->code.frame = insn->address;
        emit_goto(emitter, taken_of(emitter, id));
    } else if (insn->flow == FLOW_CALL) {
        emit_call(emitter, id, at);
    } else if (insn->flow == FLOW_SYSTEM) {
        emitter->code.frame = insn->address;
        emitter->target->put_system(&emitter->code, run, at);
    } else {
        emit_indirect(emitter, id, bytes, at);
    }
}

void emit_aside(Emitter *emitter, uint32_t id)
{
    const Insn *last = last_insn(emitter, id);
    bind_label(emitter, label(id, LABEL_ASIDE));
    stand_at_end(emitter, id);
    if (graph_block(emitter, id)->ending == END_DISPATCH) {
        emit_failed_dispatch(emitter, id);
    } else if (graph_block(emitter, id)->skips_stub && callee_of(emitter, id) != NO_BLOCK) {
        emit_unexpected_call(emitter, id);
    } else if (last->flow == FLOW_CALL_INDIRECT && emitter->plan->request->precise && !calls_in_place(emitter, id)) {
        Lookup lookup = lookup_of(emitter, id);
        emitter->target->put_indirect_detour(&emitter->code, &lookup, last_position(emitter, id));
    } else if (last->flow == FLOW_CALL && emitter->plan->source[id].taken == NO_BLOCK) {
        emitter->code.frame = emitter->plan->region->address;
        if (emitter->plan->request->precise)
            emitter->target->put_callee_prologue(&emitter->code, position_of(emitter, taken_of(emitter, id)));
        emit_goto(emitter, taken_of(emitter, id));
    }
    emitter->code.frame = 0;
}

void emit_conditional_transfer(Emitter *emitter, uint32_t id)
{
    Insn insn = *last_insn(emitter, id);
    Position at = has_code(emitter->plan, id, EDGE_TAKEN) ? (Position){insn.address, WAY_OPAQUE}
                                                          : with_state(last_position(emitter, id), WAY_MIDWAY);
    insn.traits &= ~(uint32_t)INSN_CONDITIONAL;
    code_mark(&emitter->code, at);
    if (insn.flow == FLOW_CALL)
        emit_call(emitter, id, at);
    else if (is_copied(emitter, id, &insn))
        emitter->target->put_copy(&emitter->code, &insn, emitter->code.source, at);
    else
        emit_indirect(emitter, id, emitter->code.source, at);
    Destination next = next_of(emitter, id);
    next.local = NO_BLOCK;
    emit_fork_watch(emitter, id);
    if (flow_is_call(insn.flow))
        emit_goto(emitter, next);
}
