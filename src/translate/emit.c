/* emit.c: write a region's code from its plan.
 *
 * Blocks keep their order, so what fell through still does. Code that belongs to an edge goes in front of the edge's
 * target if the plan says so, and otherwise after all the blocks, with a jump back. */
#include "base/sorted.h"
#include "translate/emitter.h"

#include <string.h>

enum { PASSES = 3, FUNCTION_ALIGNMENT = 16, LOOP_ALIGNMENT = 16, MOST_LOOP_PADDING = 10 };

static Place label(uint32_t block, LabelKind kind)
{
    return (Place){PLACE_LABEL, block * LABELS_PER_BLOCK + kind};
}

static Place case_label(const Emitter *emitter, uint32_t choice)
{
    return (Place){PLACE_LABEL, emitter->plan->graph.blocks.count * LABELS_PER_BLOCK + choice};
}

static void bind(Emitter *emitter, Place place)
{
    code_bind(&emitter->code, (uint32_t)place.value);
}

static const GraphBlock *graph_block(const Emitter *emitter, uint32_t id)
{
    return &emitter->plan->graph.blocks.items[id];
}

static const Insn *last_insn(const Emitter *emitter, uint32_t id)
{
    return block_last(emitter->flow, &emitter->plan->source[id]);
}

static Position block_start(const Emitter *emitter, uint32_t id)
{
    const GraphBlock *block = graph_block(emitter, id);
    return (Position){block->address, is_counted(block, EDGE_BODY) ? WAY_BEFORE : WAY_AFTER};
}

static Position last_position(const Emitter *emitter, uint32_t id)
{
    bool is_probed = has_stops(emitter->plan, id, SPOT_BODY + emitter->plan->source[id].count - 1);
    return (Position){last_insn(emitter, id)->address, WAY_AFTER | (is_probed ? WAY_PROBED : 0)};
}

/* Where an edge leads: to a block of this region, to another region's entry, or to code that was not translated. */
typedef struct {
    uint32_t local, global;
    uint64_t address;
    uint8_t mode;
} Destination;

static Position position_of(const Emitter *emitter, Destination to)
{
    if (to.local != NO_BLOCK)
        return block_start(emitter, to.local);
    return (Position){to.address, to.global == NO_BLOCK && !emitter->flow->options.is_hosted ? WAY_OPAQUE : WAY_MIDWAY};
}

static Place place_of(Destination to)
{
    return to.local != NO_BLOCK ? label(to.local, LABEL_BODY) : (Place){PLACE_ENTRY, to.global};
}

static Destination taken_of(const Emitter *emitter, uint32_t id)
{
    const GraphBlock *block = graph_block(emitter, id);
    return (Destination){block->taken, emitter->plan->source[id].taken, block->target,
                         (uint8_t)(insn_target_site(last_insn(emitter, id)) & emitter->flow->image->mode_mask)};
}

static Destination next_of(const Emitter *emitter, uint32_t id)
{
    return (Destination){graph_block(emitter, id)->next, emitter->plan->source[id].next,
                         insn_end(last_insn(emitter, id)), emitter->code.mode};
}

static Destination case_of(const Emitter *emitter, uint32_t choice)
{
    const GraphCase *item = &emitter->plan->graph.cases.items[choice];
    return (Destination){item->block, flow_block_for(emitter->flow, item->address | emitter->code.mode), item->address,
                         emitter->code.mode};
}

/* An address in another region has no unwinding rules here, so those of the edge's source stand in. */
static void use_frame_of(Emitter *emitter, Destination to, uint64_t source)
{
    emitter->code.frame = to.local == NO_BLOCK ? source : 0;
}

/* Tells a target with a Convention what it may use in writing the next thing. */
static void set_registers(Emitter *emitter, uint64_t live, bool is_based)
{
    Code *code = &emitter->code;
    code->is_based = is_based;
    code->free = emitter->target->convention->usable & ~live & ~(is_based ? UINT64_C(1) << code->base : 0);
}

static void stand_before(Emitter *emitter, uint32_t id, size_t index)
{
    const BlockPlan *block = &emitter->plan->blocks[id];
    if (!emitter->target->convention)
        return;
    Run run = block_run(emitter->flow, &emitter->plan->source[id]);
    set_registers(emitter, block->live[index], block->is_based);
    emitter->code.live_after = block->live[run.count];
    emitter->code.source = run_bytes(run, run.count - 1);
    emitter->block = run;
    emitter->code.block = emitter->plan->stops.count ? NULL : &emitter->block;
}

static void stand_at_end(Emitter *emitter, uint32_t id)
{
    stand_before(emitter, id, emitter->plan->source[id].count - 1);
}

static uint64_t live_at(const Emitter *emitter, Destination to)
{
    if (to.local != NO_BLOCK)
        return emitter->plan->blocks[to.local].live[0];
    return to.global == NO_BLOCK ? UINT64_MAX : emitter->flow->live_registers[to.global].in;
}

static void stand_at(Emitter *emitter, Destination to, bool is_based)
{
    if (emitter->target->convention)
        set_registers(emitter, live_at(emitter, to), is_based);
}

static void emit_base(Emitter *emitter, uint32_t id, Position at)
{
    stand_before(emitter, id, 0);
    emitter->target->put_base(&emitter->code, at);
}

static void emit_base_on_edge(Emitter *emitter, uint32_t id, EdgeKind kind, Destination to)
{
    if (emitter->plan->blocks[id].loading_edges >> kind & 1)
        emit_base(emitter, to.local, with_state(position_of(emitter, to), WAY_MIDWAY));
}

static void emit_goto(Emitter *emitter, Destination to)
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

static bool is_conditional(const Emitter *emitter, uint32_t id)
{
    return (last_insn(emitter, id)->traits & INSN_CONDITIONAL) && graph_block(emitter, id)->ending == END_BRANCH;
}

/* A call, a return or an indirect jump with a condition is counted as having left before it is made. */
static Position position_after_edge(const Emitter *emitter, uint32_t id, EdgeKind kind, Destination to)
{
    return kind == EDGE_TAKEN && is_conditional(emitter, id) ? (Position){last_insn(emitter, id)->address, WAY_OPAQUE}
                                                             : position_of(emitter, to);
}

static void emit_branch_count(Emitter *emitter, uint32_t id, EdgeKind kind, Destination to)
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

static bool is_copied(const Emitter *emitter, uint32_t id, const Insn *insn)
{
    return insn->flow == FLOW_ON || insn->flow == FLOW_STOP ||
           (insn->flow == FLOW_RETURN && !(emitter->plan->region->traits & REGION_LOOKS_UP_RETURNS) &&
            !((insn->traits & INSN_CONDITIONAL) && has_code(emitter->plan, id, EDGE_TAKEN)));
}

static bool has_taken_code(const Emitter *emitter, uint32_t id)
{
    const GraphBlock *block = graph_block(emitter, id);
    if (is_conditional(emitter, id))
        return !is_copied(emitter, id, last_insn(emitter, id));
    return block->ending == END_BRANCH &&
           (has_code(emitter->plan, id, EDGE_TAKEN) || emitter->plan->source[id].taken == NO_BLOCK);
}

static void emit_taken_code(Emitter *emitter, uint32_t id)
{
    bind(emitter, label(id, LABEL_TAKEN));
    emit_branch_count(emitter, id, EDGE_TAKEN, taken_of(emitter, id));
}

static bool has_case_code(const Emitter *emitter, uint32_t choice)
{
    return case_has_code(emitter->plan, choice) || case_of(emitter, choice).global == NO_BLOCK;
}

static void emit_case_code(Emitter *emitter, uint32_t choice)
{
    const GraphCase *item = &emitter->plan->graph.cases.items[choice];
    const CasePlan *plan = &emitter->plan->cases.items[choice];
    unsigned result = emitter->plan->twins.items[item->table].result;
    Position arrived = position_of(emitter, case_of(emitter, choice));
    uint32_t state = (arrived.state & WAY_OPAQUE) | WAY_MIDWAY |
                     (plan->restores_result ? emitter->target->lacks_address(result) : 0);
    bind(emitter, case_label(emitter, choice));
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

static bool takes_original_return(const Emitter *emitter, uint32_t global)
{
    return global == NO_BLOCK ? emitter->plan->request->precise
                              : emitter->flow->blocks.items[global].traits & BLOCK_ORIGINAL_RETURN;
}

static bool has_prologue(const Emitter *emitter, uint32_t id)
{
    return takes_original_return(emitter, emitter->plan->region->first_block + id);
}

static void emit_prologue(Emitter *emitter, uint32_t id)
{
    bind(emitter, label(id, LABEL_CALLEE));
    emitter->target->put_callee_prologue(&emitter->code, (Position){graph_block(emitter, id)->address, 0});
}

/* To start this again would run the function's replacement twice. */
static void emit_early_return(Emitter *emitter, uint32_t id)
{
    const Probing *probing = emitter->target->probes;
    Slice bytes = emitter->code.mode ? probing->second_return_instruction : probing->return_instruction;
    Position at = {graph_block(emitter, id)->address, WAY_OPAQUE};
    Insn insn;
    emitter->target->decode(bytes, at.address | emitter->code.mode, &insn);
    code_mark(&emitter->code, at);
    if (emitter->plan->request->precise || has_prologue(emitter, id) ||
        (emitter->plan->region->traits & REGION_LOOKS_UP_RETURNS))
        emitter->target->put_indirect(&emitter->code, &insn, bytes.data, &(Lookup){.keeps_flags = false}, at);
    else
        emitter->target->put_copy(&emitter->code, &insn, bytes.data, at);
}

/* The block of the module that a direct call or jump is expected to reach, or NO_BLOCK. */
static uint32_t callee_of(const Emitter *emitter, uint32_t id)
{
    const Block *source = &emitter->plan->source[id];
    return graph_block(emitter, id)->skips_stub ? expected_callee(emitter->plan, source) : source->taken;
}

static const Carry *carry_of(const Emitter *emitter, uint32_t global)
{
    const Carry *carries = emitter->plan->request->carries;
    return carries && global != NO_BLOCK ? &carries[emitter->flow->blocks.items[global].region] : NULL;
}

/* The page of counters that the call before a block leaves in the carrier, if the block has a use for it. */
static uint32_t returned_page(const Emitter *emitter, uint32_t id)
{
    const BlockPlan *block = &emitter->plan->blocks[id];
    bool follows_call =
        block->arrival == ARRIVES_BY_RETURN && block->is_based && last_insn(emitter, id - 1)->flow == FLOW_CALL;
    const Carry *callee = follows_call ? carry_of(emitter, callee_of(emitter, id - 1)) : NULL;
    return callee && callee->returned_page != NEVER_RETURNS ? callee->returned_page : NO_PAGE;
}

/* Hands the base over to a block in another region, if both have it. Gives the place to go to. */
static Place emit_handover(Emitter *emitter, uint32_t global)
{
    Code *code = &emitter->code;
    const Carry *callee = carry_of(emitter, global);
    if (!callee || !callee->is_carried || !code->is_based)
        return (Place){PLACE_ENTRY, global};
    emitter->target->put_base_step(code, emitter->target->convention->carrier, code->base,
                                   (int32_t)(callee->page - code->page));
    return (Place){PLACE_CARRIED, global};
}

/* Gives the position after it. */
static Position emit_way_in(Emitter *emitter, uint32_t id)
{
    Position outside = {graph_block(emitter, id)->address, WAY_ENTRY};
    bind(emitter, label(id, LABEL_ENTRY));
    stand_before(emitter, id, 0);
    code_mark(&emitter->code, outside);
    emit_stops(emitter, id, SPOT_RETURN, &outside, (Position){outside.address, 0});
    bind(emitter, label(id, LABEL_JOIN));
    const uint8_t *hooks = emitter->plan->request->hooks;
    if (hooks && hooks[emitter->plan->region->first_block + id] != HOOK_NONE) {
        emitter->target->put_hook(&emitter->code, hooks[emitter->plan->region->first_block + id], outside);
        outside.state = 0;
    }
    if (emitter->plan->blocks[id].loading_edges >> EDGE_ENTRY & 1) {
        emit_base(emitter, id, outside);
        outside.state = 0;
    }
    return outside;
}

/* Where a return brings the base, the way in for all else is out of line. */
static void emit_entry_code(Emitter *emitter, uint32_t id)
{
    const GraphBlock *block = graph_block(emitter, id);
    Code *code = &emitter->code;
    uint32_t page = returned_page(emitter, id);
    Position outside = page == NO_PAGE ? emit_way_in(emitter, id) : (Position){block->address, 0};
    if (page != NO_PAGE) {
        stand_before(emitter, id, 0);
        code_mark(code, outside);
        emitter->target->put_base_step(code, code->base, emitter->target->convention->carrier,
                                       (int32_t)(code->page - page));
    }
    bind(emitter, label(id, LABEL_CARRIED));
    if (!emit_stops(emitter, id, SPOT_ARRIVAL, &outside, block_start(emitter, id)) && is_counted(block, EDGE_ENTRY))
        emitter->target->put_count(&emitter->code, emitter->plan->blocks[id].counters[EDGE_ENTRY],
                                   emitter->plan->source[id].flags_in, outside, block_start(emitter, id));
    if (emitter->plan->blocks[id].is_replaced)
        emit_early_return(emitter, id);
}

static bool leads_in(const Emitter *emitter, uint32_t block, EdgeKind kind, uint32_t owner)
{
    return block != NO_BLOCK && emitter->plan->blocks[block].lead_in_kind == kind &&
           emitter->plan->blocks[block].lead_in_owner == owner;
}

static bool has_inline_prologue(const Emitter *emitter, uint32_t id)
{
    return leads_in(emitter, id, EDGE_ENTRY, id) && emitter->plan->blocks[id].arrival == ARRIVES_NEVER;
}

/* Loops that the compiler thought worth aligning are aligned again. */
static void emit_alignment(Emitter *emitter, uint32_t id)
{
    const BlockPlan *plan = &emitter->plan->blocks[id];
    if (id == 0 || !plan->is_loop_head || !emitter->target->aligns_loops ||
        graph_block(emitter, id)->address % 8 != 0 || plan->arrival == ARRIVES_BY_RETURN)
        return;
    size_t padding = code_padding(&emitter->code, LOOP_ALIGNMENT, MOST_LOOP_PADDING);
    if (!padding)
        return;
    code_mark(&emitter->code, with_state(block_start(emitter, id), WAY_MIDWAY));
    emitter->target->put_padding(&emitter->code, padding);
}

static void emit_head(Emitter *emitter, uint32_t id)
{
    const BlockPlan *plan = &emitter->plan->blocks[id];
    const GraphBlock *block = graph_block(emitter, id);
    emit_alignment(emitter, id);
    if (has_prologue(emitter, id) && has_inline_prologue(emitter, id))
        emit_prologue(emitter, id);
    if (plan->lead_in_kind == EDGE_TAKEN)
        emit_taken_code(emitter, plan->lead_in_owner);
    else if (plan->lead_in_kind == EDGE_CASE)
        emit_case_code(emitter, plan->lead_in_owner);
    if (block->is_entry && (plan->lead_in_kind == EDGE_ENTRY || !has_code(emitter->plan, id, EDGE_ENTRY)))
        emit_entry_code(emitter, id);
    bind(emitter, label(id, LABEL_BODY));
    if (emitter->flow->options.may_change)
        emitter->target->put_verification(&emitter->code, block_run(emitter->flow, &emitter->plan->source[id]),
                                          emitter->plan->source[id].flags_in, block_start(emitter, id));
}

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

static Place case_place(const Emitter *emitter, const Twin *twin, uint64_t address)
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

static void emit_dispatch(Emitter *emitter, uint32_t id, Run run)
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

static void emit_failed_dispatch(Emitter *emitter, uint32_t id)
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

/* After these, the process may be a new one, and the C library says nothing of it. */
static bool may_fork_unseen(const Flow *flow, const Block *call)
{
    const Relocation *slot =
        call->taken == NO_BLOCK ? flow_slot_of(flow, block_last(flow, call)) : flow_stub_slot(flow, call->taken);
    return slot && !flow->options.is_hosted &&
           (strcmp(slot->name, "_Fork") == 0 || strcmp(slot->name, "vfork") == 0 || strcmp(slot->name, "syscall") == 0);
}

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
    bind(emitter, label(id, LABEL_TAKEN));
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
    return (Lookup){source->flags_out, source->free_spares, is_call && emitter->plan->request->precise,
                    label(id, LABEL_ASIDE), emitter->plan->region->traits & REGION_LEAVES_RETURN};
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
    if (expected != NO_BLOCK && (flow->blocks.items[expected].traits & BLOCK_ENTRY))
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

/* Writes the last instruction of a block, if that is not simply copied. */
static void emit_transfer(Emitter *emitter, uint32_t id, Run run)
{
    const Insn *insn = last_insn(emitter, id);
    const uint8_t *bytes = run_bytes(run, run.count - 1);
    Position at = last_position(emitter, id);
    unsigned result = graph_block(emitter, id)->skips_stub
                          ? flow_thunk_register(emitter->flow, emitter->plan->source[id].taken)
                          : NO_REGISTER;
    if (result != NO_REGISTER) {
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

/* Gives whether anything was written. */
static bool emit_before_instruction(Emitter *emitter, uint32_t id, uint32_t spot, Position *at)
{
    const BlockPlan *plan = &emitter->plan->blocks[id];
    bool counts = at->state == WAY_BEFORE && spot == SPOT_BODY + plan->count_before;
    bool is_probed = has_stops(emitter->plan, id, spot);
    Position after = {at->address, (counts ? WAY_AFTER : at->state) | (is_probed ? WAY_PROBED : 0)};
    if (!(is_probed && emit_stops(emitter, id, spot, at, after)) && counts) {
        at->state |= after.state & WAY_PROBED;
        emitter->target->put_count(&emitter->code, plan->counters[EDGE_BODY], plan->count_keeps_flags, *at, after);
    }
    *at = after;
    return counts || is_probed;
}

static void emit_body(Emitter *emitter, uint32_t id)
{
    const BlockPlan *plan = &emitter->plan->blocks[id];
    const GraphBlock *block = graph_block(emitter, id);
    Run run = block_run(emitter->flow, &emitter->plan->source[id]);
    size_t useful = run.count; /* no-ops at the end only aligned the next block */
    while (useful && (run.insns[useful - 1].traits & INSN_NO_OP))
        useful--;
    Position at = block_start(emitter, id);
    bool is_linear = false;
    for (size_t i = 0; i < run.count; i++) {
        const Insn *insn = &run.insns[i];
        uint32_t spot = SPOT_BODY + (uint32_t)i;
        at = (Position){insn->address, at.state & WAY_SIDE};
        stand_before(emitter, id, i);
        if (emit_before_instruction(emitter, id, spot, &at))
            is_linear = false;
        if (block->ending == END_DISPATCH && i == plan->dispatch.load) {
            emit_dispatch(emitter, id, run);
            return;
        }
        if (i >= useful || is_skipped(emitter->plan, id, spot)) {
            code_mark(&emitter->code, at);
            is_linear = false;
        } else if (!is_copied(emitter, id, insn)) {
            emit_transfer(emitter, id, run);
        } else {
            if (!is_linear)
                code_mark(&emitter->code, with_state(at, WAY_LINEAR));
            size_t start = emitter->code.bytes.size;
            emitter->target->put_copy(&emitter->code, insn, run_bytes(run, i), at);
            is_linear = !emitter->code.layout->is_far && emitter->code.bytes.size - start == insn->length;
        }
    }
    if (block->ending == END_FALL || (is_conditional(emitter, id) && !has_taken_code(emitter, id)) ||
        (block->ending == END_BRANCH && is_skipped(emitter->plan, id, SPOT_BODY + (uint32_t)run.count - 1))) {
        emitter->decided_states[id] = is_conditional(emitter, id) ? WAY_MIDWAY : WAY_OPAQUE;
        emit_branch_count(emitter, id, EDGE_NEXT, next_of(emitter, id));
    }
}

/* Goes on to the next instruction, unless that comes next in the copy as well. */
static void emit_tail(Emitter *emitter, uint32_t id)
{
    const Plan *plan = emitter->plan;
    const Insn *last = last_insn(emitter, id);
    Destination next = next_of(emitter, id);
    use_frame_of(emitter, next, last->address);
    if (flow_is_call(last->flow) && may_fork_unseen(emitter->flow, &plan->source[id])) {
        stand_at(emitter, next, false);
        emitter->target->put_check(&emitter->code, RUNTIME_CHECK_FORK, (Position){next.address, 0});
    }
    if (insn_continues(last) && graph_block(emitter, id)->ending != END_DISPATCH &&
        (id + 1 == plan->graph.blocks.count || plan->blocks[id + 1].arrival == ARRIVES_NEVER))
        emit_goto(emitter, next);
    emitter->code.frame = 0;
}

static void emit_aside(Emitter *emitter, uint32_t id)
{
    const Insn *last = last_insn(emitter, id);
    bind(emitter, label(id, LABEL_ASIDE));
    stand_at_end(emitter, id);
    if (graph_block(emitter, id)->ending == END_DISPATCH) {
        emit_failed_dispatch(emitter, id);
    } else if (graph_block(emitter, id)->skips_stub && callee_of(emitter, id) != NO_BLOCK) {
        emit_unexpected_call(emitter, id);
    } else if (last->flow == FLOW_CALL_INDIRECT && emitter->plan->request->precise) {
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

static void emit_jump_to_entry(Emitter *emitter, uint32_t id, uint32_t state)
{
    code_mark(&emitter->code, (Position){graph_block(emitter, id)->address, state});
    emitter->target->put_jump(&emitter->code, label(id, LABEL_ENTRY));
}

/* The first block's door comes just before it, and can usually run straight on. */
static void emit_door(Emitter *emitter, uint32_t id)
{
    const Plan *plan = emitter->plan;
    uint64_t address = graph_block(emitter, id)->address;
    if (!plan->request->has_door || !plan->request->has_door[plan->region->first_block + id])
        return;
    bind(emitter, label(id, LABEL_DOOR));
    stand_before(emitter, id, 0);
    emitter->target->put_check(&emitter->code,
                               flow_starts_program(emitter->flow, address) ? RUNTIME_CHECK_START : RUNTIME_CHECK,
                               (Position){address, 0});
    bool runs_on = id == 0 && !has_prologue(emitter, id) &&
                   (plan->blocks[id].lead_in_kind == EDGE_ENTRY ||
                    (plan->blocks[id].lead_in_kind == NO_LEAD_IN && !has_code(plan, id, EDGE_ENTRY)));
    if (!runs_on)
        emit_jump_to_entry(emitter, id, WAY_OPAQUE);
}

/* The way taken by an instruction with a condition. A call comes back here, and so from outside the region. */
static void emit_conditional_transfer(Emitter *emitter, uint32_t id)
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
    if (flow_is_call(insn.flow))
        emit_goto(emitter, next);
}

static void emit_out_of_line(Emitter *emitter, uint32_t id)
{
    const GraphBlock *block = graph_block(emitter, id);
    uint32_t global = emitter->plan->region->first_block + id;
    if (has_taken_code(emitter, id) && !leads_in(emitter, block->taken, EDGE_TAKEN, id)) {
        emit_taken_code(emitter, id);
        if (is_conditional(emitter, id))
            emit_conditional_transfer(emitter, id);
        else
            emit_goto(emitter, taken_of(emitter, id));
        emitter->code.frame = 0;
    }
    if (has_prologue(emitter, id) && !has_inline_prologue(emitter, id)) {
        emit_prologue(emitter, id);
        emit_jump_to_entry(emitter, id, WAY_MIDWAY);
    }
    if (has_code(emitter->plan, id, EDGE_ENTRY) && !leads_in(emitter, id, EDGE_ENTRY, id)) {
        emit_entry_code(emitter, id);
        emit_goto(emitter, (Destination){id, global, block->address, block->mode});
    }
    if (returned_page(emitter, id) != NO_PAGE) {
        code_mark(&emitter->code, emit_way_in(emitter, id));
        emitter->target->put_jump(&emitter->code, label(id, LABEL_CARRIED));
    }
    emit_aside(emitter, id);
    if (id != 0)
        emit_door(emitter, id);
}

static bool starts_with_landing_pad(const Emitter *emitter)
{
    const Block *block = emitter->plan->source;
    const Insn *insn = block_insns(emitter->flow, block);
    uint64_t address = insn->address;
    for (const Insn *end = insn + block->count; insn < end && (insn->traits & INSN_NO_OP); insn++)
        address = insn_end(insn);
    return flow_marks(emitter->flow, address) & MARK_LANDING_PAD;
}

static void emit_pass(Emitter *emitter)
{
    const Plan *plan = emitter->plan;
    if (starts_with_landing_pad(emitter)) { /* in a call-site table, the offset 0 means none */
        code_mark(&emitter->code, (Position){plan->region->address, WAY_OPAQUE});
        emitter->target->put_padding(&emitter->code, emitter->target->alignment);
    }
    emit_door(emitter, 0);
    emitter->code.aligned_offset = (uint32_t)emitter->code.bytes.size;
    for (uint32_t id = 0; id < plan->graph.blocks.count; id++) {
        emit_head(emitter, id);
        emit_body(emitter, id);
        emit_tail(emitter, id);
    }
    for (uint32_t choice = 0; choice < plan->cases.count; choice++) {
        Destination to = case_of(emitter, choice);
        if (!has_case_code(emitter, choice) || leads_in(emitter, to.local, EDGE_CASE, choice))
            continue;
        use_frame_of(emitter, to, plan->twins.items[plan->graph.cases.items[choice].table].first_jump);
        emit_case_code(emitter, choice);
        emit_goto(emitter, to);
    }
    emitter->code.frame = 0;
    for (uint32_t id = 0; id < plan->graph.blocks.count; id++)
        emit_out_of_line(emitter, id);
    emit_stop_asides(emitter);
    if (emitter->target->put_last)
        emitter->target->put_last(&emitter->code, (Position){plan->region->address, WAY_OPAQUE});
    if (plan->base != NO_REGISTER && emitter->target->put_base_note) {
        code_mark(&emitter->code, (Position){plan->region->address, WAY_OPAQUE});
        emitter->target->put_base_note(&emitter->code);
    }
    code_mark_end(&emitter->code);
}

static Pointer case_pointer(const Emitter *emitter, const Twin *twin, uint64_t address)
{
    Place place = case_place(emitter, twin, address);
    return (Pointer){place.kind == PLACE_LABEL ? emitter->code.labels[place.value] : place.value, place.kind};
}

static void keep_sealed_calls(const Emitter *emitter, Arena *kept, RegionCode *out)
{
    for (uint32_t id = 0; emitter->target->seals_calls && id < emitter->plan->graph.blocks.count; id++) {
        const Block *source = &emitter->plan->source[id];
        const uint32_t *labels = &emitter->code.labels[label(id, LABEL_BODY).value];
        if (graph_block(emitter, id)->skips_stub && callee_of(emitter, id) != NO_BLOCK &&
            is_sealed_call(emitter->plan, source))
            VEC_PUSH(kept, out->sealed_calls,
                     (SealedSite){flow_stub_slot(emitter->flow, source->taken),
                                  labels[LABEL_TAKEN] | emitter->code.mode, labels[LABEL_ASIDE]});
    }
}

static void keep_results(const Emitter *emitter, Arena *kept, BlockCode *blocks, RegionCode *out)
{
    const Code *code = &emitter->code;
    const Plan *plan = emitter->plan;
    size_t unresolved = 0;
    VEC_EACH (fixup, code->fixups) {
        if (fixup->kind == PLACE_LABEL)
            emitter->target->apply_fixup(code->bytes.data + fixup->offset, fixup->form, fixup->offset,
                                         code->labels[fixup->value]);
        else
            code->fixups.items[unresolved++] = *fixup;
    }
    out->code = (Slice){arena_copy(kept, code->bytes.data, code->bytes.size), code->bytes.size};
    out->fixups.items = arena_copy(kept, code->fixups.items, unresolved * sizeof(Fixup));
    out->fixups.count = unresolved;
    out->spans.items = arena_copy(kept, code->spans.items, code->spans.count * sizeof(WaySpan));
    out->spans.count = code->spans.count;
    VEC_RESERVE(kept, out->pointers, plan->pointer_count);
    for (const Twin *twin = plan->twins.items; out->pointers.count < plan->pointer_count; twin++) {
        VEC_PUSH(kept, out->pointers, (Pointer){twin->table->address, PLACE_ORIGINAL});
        VEC_EACH (target, twin->table->targets)
            VEC_PUSH(kept, out->pointers, case_pointer(emitter, twin, *target));
    }
    for (uint32_t id = 0; id < plan->graph.blocks.count; id++) {
        const uint32_t *labels = &code->labels[label(id, LABEL_BODY).value];
        blocks[id] = (BlockCode){labels[LABEL_ENTRY],   labels[LABEL_JOIN], labels[LABEL_CALLEE],
                                 labels[LABEL_CARRIED], labels[LABEL_DOOR], graph_block(emitter, id)->is_entry};
    }
}

void emit_region(const Plan *plan, Arena *kept, Translation *translation, RegionCode *out)
{
    size_t count = plan->graph.blocks.count;
    Emitter emitter = {plan, plan->flow, plan->flow->target,
                       .decided_states = ARENA_NEW(plan->scratch, uint32_t, count),
                       .stop_places = ARENA_NEW(plan->scratch, StopPlace, plan->stops.count)};
    code_start(&emitter.code, plan->scratch, &translation->layout, plan->label_count);
    const Carry *carry = carry_of(&emitter, plan->region->first_block);
    emitter.code.base = plan->base;
    emitter.code.counters = carry ? carry->counters : 0;
    emitter.code.page = carry ? carry->page : 0;
    emitter.code.mode = plan->graph.blocks.items[0].mode;
    emitter.code.uses_red_zone = plan->region->traits & REGION_USES_RED_ZONE;
    emitter.code.checks_alignment = plan->region->traits & REGION_CHECKS_ALIGNMENT;
    for (int pass = 1; pass <= PASSES; pass++) {
        code_start_pass(&emitter.code, pass == PASSES);
        emit_pass(&emitter);
    }
    keep_sealed_calls(&emitter, kept, out);
    keep_results(&emitter, kept, &translation->blocks[plan->region->first_block], out);
    out->aligned_offset = emitter.code.aligned_offset;
    out->alignment = emitter.code.is_aligned || plan->region->address % FUNCTION_ALIGNMENT == 0
                         ? FUNCTION_ALIGNMENT
                         : flow_alignment(plan->flow, emitter.code.mode);
}
