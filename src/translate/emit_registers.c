/* emit_registers.c: tell a target which registers are free, and keep the counters' address in one (base.c, carry.c). */
#include "translate/emit_places.h"

void set_registers(Emitter *emitter, uint64_t live, bool is_based)
{
    Code *code = &emitter->code;
    code->is_based = is_based;
    code->free = emitter->target->convention->usable & ~live & ~(is_based ? UINT64_C(1) << code->base : 0);
}

void stand_before(Emitter *emitter, uint32_t id, size_t index)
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

void stand_at_end(Emitter *emitter, uint32_t id)
{
    stand_before(emitter, id, emitter->plan->source[id].count - 1);
}

static uint64_t live_at(const Emitter *emitter, Destination to)
{
    if (to.local != NO_BLOCK)
        return emitter->plan->blocks[to.local].live[0];
    return to.global == NO_BLOCK ? UINT64_MAX : emitter->flow->live_registers[to.global].in;
}

void stand_at(Emitter *emitter, Destination to, bool is_based)
{
    if (emitter->target->convention)
        set_registers(emitter, live_at(emitter, to), is_based);
}

void emit_base(Emitter *emitter, uint32_t id, Position at)
{
    stand_before(emitter, id, 0);
    emitter->target->put_base(&emitter->code, at);
}

void emit_base_on_edge(Emitter *emitter, uint32_t id, EdgeKind kind, Destination to)
{
    if (emitter->plan->blocks[id].loading_edges >> kind & 1)
        emit_base(emitter, to.local, with_state(position_of(emitter, to), WAY_MIDWAY));
}

const Carry *carry_of(const Emitter *emitter, uint32_t global)
{
    const Carry *carries = emitter->plan->request->carries;
    return carries && global != NO_BLOCK ? &carries[emitter->flow->blocks.items[global].region] : NULL;
}

uint32_t returned_page(const Emitter *emitter, uint32_t id)
{
    const BlockPlan *block = &emitter->plan->blocks[id];
    bool follows_call =
        block->arrival == ARRIVES_BY_RETURN && block->is_based && last_insn(emitter, id - 1)->flow == FLOW_CALL;
    const Carry *callee = follows_call ? carry_of(emitter, callee_of(emitter, id - 1)) : NULL;
    return callee && callee->returned_page != NEVER_RETURNS ? callee->returned_page : NO_PAGE;
}

Place emit_handover(Emitter *emitter, uint32_t global)
{
    Code *code = &emitter->code;
    const Carry *callee = carry_of(emitter, global);
    if (!callee || !callee->is_carried || !code->is_based)
        return (Place){PLACE_ENTRY, global};
    emitter->target->put_base_step(code, emitter->target->convention->carrier, code->base,
                                   (int32_t)(callee->page - code->page));
    return (Place){PLACE_CARRIED, global};
}
