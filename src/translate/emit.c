/* emit.c: write a region's code from its plan.
 *
 * Blocks keep their order, so what fell through still does. Code that belongs to an edge goes in front of the edge's
 * target if the plan says so, and otherwise after all the blocks, with a jump back. */
#include "translate/emit_places.h"

enum { PASSES = 3, FUNCTION_ALIGNMENT = 16 };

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
    if (!is_conditional(emitter, id))
        emit_fork_watch(emitter, id);
    if (insn_continues(last) && graph_block(emitter, id)->ending != END_DISPATCH &&
        (id + 1 == plan->graph.blocks.count || plan->blocks[id + 1].arrival == ARRIVES_NEVER))
        emit_goto(emitter, next);
    emitter->code.frame = 0;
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
    emit_forked(emitter, id);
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
