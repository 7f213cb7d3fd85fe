/* spares.c: where a call, a return or a jump through a pointer may overwrite the spare registers.
 *
 * Saving them would be a third of what a look-up costs. The calling convention says that they are dead, but a compiler
 * keeps values in them across a function that it knows leaves them alone, and assembly does as it likes. So one is
 * free only if nothing in the module is seen to want it, and no unseen caller could know that it is left alone.
 *
 * Where control is lost sight of, and at a system call, both are taken to be wanted. But that is no sign that a
 * function takes or returns a value in one, so such doubts come in only after that is settled. */
#include "flow/discovery.h"

enum { EVERYTHING = UINT8_MAX };

typedef struct {
    uint8_t overwritten; /* by it or by what it calls */
    uint8_t returned;    /* read after it has returned */
    uint8_t saved;       /* read by it before they are written, perhaps only to restore them */
    bool can_return;
    bool is_exported; /* for ordinary calls, which may lose the spares on their way through the loader */
    bool is_stale;    /* something that it depends on has changed */

    VEC(uint32_t) callers;
} Function;

typedef struct {
    Flow *flow;
    const Summary *summaries;
    Function *functions; /* for each region */
    uint8_t *live;       /* at each block's start, leaving aside what its function returns */
    uint8_t all;
    uint8_t at_pointed_entry,
        at_pointed_return; /* read at once, by a function with a known address or after a call to one */
    uint8_t at_handler;    /* of any threaded interpreter */
    bool has_doubts, changed;
} Spares;

static void include(Spares *spares, uint8_t *set, unsigned more)
{
    spares->changed |= (more & spares->all & ~*set) != 0;
    *set |= (uint8_t)(more & spares->all);
}

static void add_returned(Spares *spares, Function *function, unsigned more)
{
    function->is_stale |= (more & spares->all & ~function->returned) != 0;
    include(spares, &function->returned, more);
}

static unsigned live_unseen(const Spares *spares)
{
    return spares->has_doubts ? EVERYTHING : 0;
}

static Function *function_of(const Spares *spares, uint32_t block)
{
    return &spares->functions[spares->flow->blocks.items[block].region];
}

static void find_returning(Spares *spares, uint32_t id)
{
    const Block *block = &spares->flow->blocks.items[id];
    const Summary *summary = &spares->summaries[id];
    Function *function = function_of(spares, id);
    bool can_return = summary->flow == FLOW_RETURN;
    if (summary->flow == FLOW_JUMP_INDIRECT)
        can_return = !summary->is_slot_branch ||
                     !never_returns(flow_slot_of(spares->flow, block_last(spares->flow, block))->name);
    if (summary->flow == FLOW_JUMP || summary->flow == FLOW_BRANCH)
        can_return = block->taken == NO_BLOCK || function_of(spares, block->taken)->can_return;
    if (summary->flow == FLOW_ON || summary->flow == FLOW_BRANCH)
        can_return |= block->next == NO_BLOCK || function_of(spares, block->next)->can_return;
    spares->changed |= can_return && !function->can_return;
    function->can_return |= can_return;
}

/* A compiler may know that a callee never returns, and so not count what that does. */
static void find_overwritten(Spares *spares, uint32_t id)
{
    const Block *block = &spares->flow->blocks.items[id];
    const Summary *summary = &spares->summaries[id];
    uint8_t *overwritten = &function_of(spares, id)->overwritten;
    bool leaves_module = summary->is_slot_branch || summary->flow == FLOW_CALL_INDIRECT;
    include(spares, overwritten, leaves_module ? EVERYTHING : summary->written);
    if (block->taken != NO_BLOCK && function_of(spares, block->taken)->can_return)
        include(spares, overwritten, function_of(spares, block->taken)->overwritten);
}

/* What follows a call that never returns is some other part of the function, and says nothing about the call. */
static unsigned live_after_call(const Spares *spares, const Block *block)
{
    return block->next == NO_BLOCK || (block->taken != NO_BLOCK && !function_of(spares, block->taken)->can_return)
               ? 0
               : spares->live[block->next];
}

static unsigned live_after_jump(Spares *spares, const Block *from, uint32_t to)
{
    if (to == NO_BLOCK)
        return live_unseen(spares);
    add_returned(spares, function_of(spares, to), spares->functions[from->region].returned);
    return spares->live[to];
}

static unsigned live_after_indirect_jump(Spares *spares, const Block *block)
{
    const Flow *flow = spares->flow;
    const JumpTable *table = flow_table_of(flow, block_last(flow, block));
    unsigned live = 0;
    if (is_threaded_jump(flow, block))
        return spares->at_handler;
    if (!table || !table->is_constant)
        return flow->regions.items[block->region].traits & REGION_HAS_LABELS ? EVERYTHING
               : block->traits & BLOCK_COMPUTED_JUMP                         ? live_unseen(spares)
                                                                             : 0;
    VEC_EACH (target, table->targets)
        live |= live_after_jump(spares, block, flow_block_at(flow, *target));
    return live;
}

static unsigned live_at_end(Spares *spares, uint32_t id)
{
    const Block *block = &spares->flow->blocks.items[id];
    const Summary *summary = &spares->summaries[id];
    switch (summary->is_slot_branch ? FLOW_STOP : (FlowKind)summary->flow) {
    case FLOW_ON:
    case FLOW_SYSTEM:
        return live_after_jump(spares, block, block->next);
    case FLOW_JUMP:
        return live_after_jump(spares, block, block->taken);
    case FLOW_BRANCH:
        return live_after_jump(spares, block, block->taken) | live_after_jump(spares, block, block->next);
    case FLOW_CALL:
        return block->taken == NO_BLOCK
                   ? live_unseen(spares)
                   : spares->live[block->taken] |
                         (live_after_call(spares, block) & ~(unsigned)function_of(spares, block->taken)->overwritten);

    case FLOW_JUMP_INDIRECT:
        return live_after_indirect_jump(spares, block);
    case FLOW_RETURN:
        return spares->flow->regions.items[block->region].traits & REGION_RETURNS_ODDLY ? live_unseen(spares) : 0;
    default:
        return 0;
    }
}

/* A push only saves the register, or aligns the stack. */
static unsigned read_as_argument(const Flow *flow, const Block *block)
{
    uint8_t read = 0;
    for (const Insn *first = block_insns(flow, block), *insn = first + block->count; insn-- > first;)
        read = insn->stack_growth > 0 ? read : live_before(insn, read);
    return read;
}

static unsigned read_by(const Spares *spares, uint32_t id)
{
    const Block *block = &spares->flow->blocks.items[id];
    if (spares->has_doubts || spares->summaries[id].flow != FLOW_SYSTEM)
        return spares->summaries[id].read;
    uint8_t read = 0;
    for (const Insn *first = block_insns(spares->flow, block), *insn = first + block->count - 1; insn-- > first;)
        read = live_before(insn, read);
    return read;
}

static void follow_block(Spares *spares, uint32_t id)
{
    const Block *block = &spares->flow->blocks.items[id];
    const Summary *summary = &spares->summaries[id];
    include(spares, &spares->live[id], read_by(spares, id) | (live_at_end(spares, id) & ~(unsigned)summary->written));
    if ((block->traits & BLOCK_HANDLER) && !spares->has_doubts)
        include(spares, &spares->at_handler, spares->live[id]);
    if (summary->is_pointed_to) {
        if (summary->read & spares->all)
            include(spares, &spares->at_pointed_entry, read_as_argument(spares->flow, block));
        include(spares, &function_of(spares, id)->returned, spares->at_pointed_return);
    }
    if (block->next == NO_BLOCK || summary->is_slot_branch)
        return;
    const Summary *after = &spares->summaries[block->next];
    if (summary->flow == FLOW_CALL_INDIRECT)
        include(spares, &spares->at_pointed_return, after->read);
    if (summary->flow == FLOW_CALL && block->taken != NO_BLOCK) {
        Function *callee = function_of(spares, block->taken);
        unsigned passed_on = after->flow == FLOW_RETURN ? ~(unsigned)after->written : ~(unsigned)callee->overwritten;
        unsigned wanted = live_after_call(spares, block) | (function_of(spares, id)->returned & passed_on);
        add_returned(spares, callee, spares->has_doubts ? wanted & (callee->saved | ~callee->overwritten) : wanted);
    }
}

/* A caller that cannot be seen may rely on a function that saves and restores a register. A callee that cannot be seen
 * may read one that was just set. Code without unwinding tables often has conventions of its own, so there nothing is
 * free. */
static unsigned kept_at_end(Spares *spares, uint32_t id)
{
    const Flow *flow = spares->flow;
    const Block *block = &flow->blocks.items[id];
    const Region *region = &flow->regions.items[block->region];
    const Summary *summary = &spares->summaries[id];
    const Function *function = function_of(spares, id);
    const Insn *last = block_last(flow, block);
    if (summary->is_slot_branch && (flow->image->is_go || keeps_registers(flow_slot_of(flow, last)->name)))
        return EVERYTHING;
    if (summary->flow == FLOW_JUMP_INDIRECT && flow_is_in_plt(flow, last->address))
        return summary->written | last->reads; /* mold's entries pass their number in one */
    if (summary->is_slot_branch)
        return 0;
    if (!(region->traits & REGION_HAS_FRAME))
        return EVERYTHING;
    unsigned kept = live_at_end(spares, id) | function->returned;
    if (summary->flow == FLOW_RETURN)
        return kept | function->saved;
    kept |= live_after_call(spares, block);
    if (summary->flow == FLOW_CALL)
        return kept;
    /* The operand is kept too, since a signal can make the instruction start again. */
    return kept | summary->written | last->reads | spares->at_pointed_entry |
           (is_threaded_jump(flow, block) ? 0 : flow->target->static_chain);
}

static void add_caller(Arena *scratch, const Spares *spares, const Block *from, uint32_t to)
{
    Function *callee = to == NO_BLOCK ? NULL : function_of(spares, to);
    if (callee && callee != &spares->functions[from->region] &&
        (!callee->callers.count || VEC_LAST(callee->callers) != from->region))
        VEC_PUSH(scratch, callee->callers, from->region);
}

static void find_callers(Arena *scratch, const Spares *spares)
{
    const Flow *flow = spares->flow;
    for (size_t id = 0; id < flow->blocks.count; id++) {
        const Block *block = &flow->blocks.items[id];
        const JumpTable *table =
            spares->summaries[id].flow == FLOW_JUMP_INDIRECT ? flow_table_of(flow, block_last(flow, block)) : NULL;
        add_caller(scratch, spares, block, block->taken);
        add_caller(scratch, spares, block, block->next);
        if (table)
            VEC_EACH (target, table->targets)
                add_caller(scratch, spares, block, flow_block_at(flow, *target));
    }
}

/* A caller that cannot be seen, such as generated code, may rely on a function that never changes a register. */
static void add_unseen_callers(const Spares *spares)
{
    const Flow *flow = spares->flow;
    VEC_EACH (symbol, flow->image->symbols) {
        uint32_t id = symbol->is_exported ? flow_block_at(flow, symbol->address) : NO_BLOCK;
        if (id != NO_BLOCK && spares->summaries[id].is_pointed_to && !keeps_registers(symbol->name))
            function_of(spares, id)->is_exported = true;
    }
    for (size_t id = 0; id < flow->regions.count; id++) {
        const Region *region = &flow->regions.items[id];
        Function *function = &spares->functions[id];
        bool is_hidden =
            (flow_marks(flow, region->address) & MARK_CALLED) && !spares->summaries[region->first_block].is_pointed_to;
        if ((region->traits & (REGION_HAS_FRAME | REGION_HAS_LABELS)) != REGION_HAS_FRAME ||
            !(is_hidden || function->is_exported))
            function->returned = spares->all & ~function->overwritten;
    }
}

typedef void Step(Spares *spares, uint32_t block);

static void settle_region(Spares *spares, Step *step, size_t id)
{
    const Region *region = &spares->flow->regions.items[id];
    Function *function = &spares->functions[id];
    spares->changed = function->is_stale = false;
    for (uint32_t block = region->first_block + region->block_count; block-- > region->first_block;)
        step(spares, block);
    if (!spares->changed)
        return;
    function->is_stale = true;
    VEC_EACH (caller, function->callers)
        spares->functions[*caller].is_stale = true;
}

static void repeat_until_settled(Spares *spares, Step *step)
{
    int seen = -1;
    for (bool is_busy = true; is_busy;) {
        int shared = spares->at_pointed_return | spares->at_handler << 8;
        bool all_are_stale = seen != shared;
        seen = shared;
        is_busy = false;
        for (size_t id = spares->flow->regions.count; id--;) {
            is_busy |= all_are_stale || spares->functions[id].is_stale;
            if (all_are_stale || spares->functions[id].is_stale)
                settle_region(spares, step, id);
        }
    }
}

void analyse_spares(Flow *flow, const Summary *summaries)
{
    Arena scratch = {0};
    Spares spares = {flow, summaries, ARENA_NEW(&scratch, Function, flow->regions.count),
                     ARENA_NEW(&scratch, uint8_t, flow->blocks.count), .all = (uint8_t)~flow->target->flags};
    find_callers(&scratch, &spares);
    repeat_until_settled(&spares, find_returning);
    repeat_until_settled(&spares, find_overwritten);
    add_unseen_callers(&spares);
    repeat_until_settled(&spares, follow_block);
    for (size_t id = 0; id < flow->regions.count; id++)
        spares.functions[id].saved = spares.live[flow->regions.items[id].first_block];
    spares.has_doubts = true;
    repeat_until_settled(&spares, follow_block);
    for (uint32_t id = 0; id < flow->blocks.count; id++) {
        FlowKind kind = summaries[id].flow;
        if (kind != FLOW_RETURN && kind != FLOW_JUMP_INDIRECT && !flow_is_call(kind))
            continue;
        unsigned kept = kept_at_end(&spares, id);
        for (unsigned i = 0; i < SPARE_REGISTERS; i++)
            flow->blocks.items[id].free_spares |= (uint8_t)(!(kept & flow->target->spares[i]) << i);
    }
    arena_free(&scratch);
}
