/* emit_entries.c: write all that comes before a block's body: doors, prologues, and the ways in from other regions. */
#include "translate/emit_places.h"

enum { LOOP_ALIGNMENT = 16, MOST_LOOP_PADDING = 10 };

bool takes_original_return(const Emitter *emitter, uint32_t global)
{
    return global == NO_BLOCK ? emitter->plan->request->precise
                              : emitter->flow->blocks.items[global].traits & BLOCK_ORIGINAL_RETURN;
}

bool has_prologue(const Emitter *emitter, uint32_t id)
{
    return takes_original_return(emitter, emitter->plan->region->first_block + id);
}

void emit_prologue(Emitter *emitter, uint32_t id)
{
    bind_label(emitter, label(id, LABEL_CALLEE));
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

Position emit_way_in(Emitter *emitter, uint32_t id)
{
    Position outside = {graph_block(emitter, id)->address, WAY_ENTRY};
    bind_label(emitter, label(id, LABEL_ENTRY));
    stand_before(emitter, id, 0);
    code_mark(&emitter->code, outside);
    emit_stops(emitter, id, SPOT_RETURN, &outside, (Position){outside.address, 0});
    bind_label(emitter, label(id, LABEL_JOIN));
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
void emit_entry_code(Emitter *emitter, uint32_t id)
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
    bind_label(emitter, label(id, LABEL_CARRIED));
    if (!emit_stops(emitter, id, SPOT_ARRIVAL, &outside, block_start(emitter, id)) && is_counted(block, EDGE_ENTRY))
        emitter->target->put_count(&emitter->code, emitter->plan->blocks[id].counters[EDGE_ENTRY],
                                   emitter->plan->source[id].flags_in, outside, block_start(emitter, id));
    if (emitter->plan->blocks[id].is_replaced)
        emit_early_return(emitter, id);
}

bool has_inline_prologue(const Emitter *emitter, uint32_t id)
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

/* Whether the only way into a block is past a forward branch, which is likely to be a guard that falls through. */
static bool follows_guard(const Emitter *emitter, uint32_t id)
{
    const Plan *plan = emitter->plan;
    if (id == plan->graph.blocks.count || plan->blocks[id].arrival != ARRIVES_DIRECTLY)
        return false;
    const GraphBlock *block = graph_block(emitter, id);
    const Insn *before = last_insn(emitter, id - 1);
    return before->flow == FLOW_BRANCH && insn_reference(before) > block->address && !block->is_entry &&
           !(flow_marks(emitter->flow, block->address) & MARK_TARGET);
}

/* A store ends a block, so none can come between this and the blocks that follow guards. One check serves them all. */
static void emit_verification(Emitter *emitter, uint32_t id)
{
    if (follows_guard(emitter, id))
        return;
    uint32_t last = id;
    while (follows_guard(emitter, last + 1))
        last++;
    const Block *first = &emitter->plan->source[id];
    Slice bytes = {block_run(emitter->flow, first).bytes,
                   insn_end(last_insn(emitter, last)) - graph_block(emitter, id)->address};
    emitter->target->put_verification(&emitter->code, bytes, first->flags_in, block_start(emitter, id));
}

void emit_head(Emitter *emitter, uint32_t id)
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
    bind_label(emitter, label(id, LABEL_BODY));
    if (emitter->flow->options.may_change)
        emit_verification(emitter, id);
}

void emit_jump_to_entry(Emitter *emitter, uint32_t id, uint32_t state)
{
    code_mark(&emitter->code, (Position){graph_block(emitter, id)->address, state});
    emitter->target->put_jump(&emitter->code, label(id, LABEL_ENTRY));
}

/* The first block's door comes just before it, and can usually run straight on. */
void emit_door(Emitter *emitter, uint32_t id)
{
    const Plan *plan = emitter->plan;
    uint64_t address = graph_block(emitter, id)->address;
    if (!plan->request->has_door || !plan->request->has_door[plan->region->first_block + id])
        return;
    bind_label(emitter, label(id, LABEL_DOOR));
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
