/* spares.c: where a call, a return or a jump through a pointer may overwrite the spare registers.
 *
 * Saving them would be a third of what a look-up costs. The calling convention says that they are dead, but a compiler
 * keeps values in them across a function that it knows leaves them alone, and assembly does as it likes. So one is
 * free only if nothing in the module is seen to want it, and no unseen caller could know that it is left alone.
 *
 * This goes by every read, and so must take a callee that may overwrite a register for one that does; spare_values.c
 * makes up for that. Where control is lost sight of, and at a system call, both are taken to be wanted. But that is no
 * sign that a function takes or returns a value in one, so such doubts come in only after that is settled. */
#include "flow/spare_functions.h"

typedef struct {
    Functions known;
    uint8_t *live;     /* at each block's start, leaving aside what its function returns */
    uint8_t *saved;    /* for each region: read by it before they are written, perhaps only to restore them */
    uint8_t *at_label; /* for each region: live at a label whose address is known */
    bool has_doubts;
} Spares;

static unsigned live_unseen(const Spares *spares)
{
    return spares->has_doubts ? EVERY_SPARE : 0;
}

static unsigned live_after_call(const Spares *spares, const Block *block)
{
    return call_comes_back(&spares->known, block) ? spares->live[block->next] : 0;
}

static unsigned live_after_jump(Spares *spares, const Block *from, uint32_t to)
{
    if (to == NO_BLOCK)
        return live_unseen(spares);
    add_returned(&spares->known, to, spares->known.functions[from->region].returned);
    return spares->live[to];
}

static unsigned live_after_indirect_jump(Spares *spares, const Block *block)
{
    const Flow *flow = spares->known.flow;
    const JumpTable *table = flow_table_of(flow, block_last(flow, block));
    unsigned live = 0;
    if (is_threaded_jump(flow, block))
        return spares->known.at_handler;
    if (!table || !table->is_constant)
        return flow->regions.items[block->region].traits & REGION_HAS_LABELS
                   ? live_unseen(spares) | spares->at_label[block->region]
               : block->traits & BLOCK_COMPUTED_JUMP ? live_unseen(spares)
                                                     : 0;
    VEC_EACH (target, table->targets)
        live |= live_after_jump(spares, block, flow_block_at(flow, *target));
    return live;
}

static unsigned live_at_end(Spares *spares, uint32_t id)
{
    const Functions *known = &spares->known;
    const Block *block = &known->flow->blocks.items[id];
    const Summary *summary = &known->summaries[id];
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
                         (live_after_call(spares, block) & ~(unsigned)function_of(known, block->taken)->overwritten);
    case FLOW_JUMP_INDIRECT:
        return live_after_indirect_jump(spares, block);
    case FLOW_RETURN:
        return known->flow->regions.items[block->region].traits & REGION_RETURNS_ODDLY ? live_unseen(spares) : 0;
    default:
        return 0;
    }
}

static unsigned surely_read_by(const Functions *known, uint32_t id)
{
    const Summary *summary = &known->summaries[id];
    return summary->flow == FLOW_SYSTEM ? read_for_use(known->flow, &known->flow->blocks.items[id]) : summary->read;
}

static unsigned read_by(const Spares *spares, uint32_t id)
{
    return spares->has_doubts ? spares->known.summaries[id].read : surely_read_by(&spares->known, id);
}

static void follow_call(Spares *spares, uint32_t id)
{
    Functions *known = &spares->known;
    const Block *block = &known->flow->blocks.items[id];
    const Summary *after = &known->summaries[block->next];
    if (known->summaries[id].flow == FLOW_CALL_INDIRECT)
        include_spares(known, &known->at_pointed_return, surely_read_by(known, block->next));
    if (block->taken == NO_BLOCK)
        return;
    unsigned untouched = ~(unsigned)function_of(known, block->taken)->overwritten;
    unsigned passed_on = after->flow == FLOW_RETURN ? ~(unsigned)after->written : untouched;
    unsigned wanted = live_after_call(spares, block) | (function_of(known, id)->returned & passed_on);
    if (spares->has_doubts)
        wanted &= spares->saved[known->flow->blocks.items[block->taken].region] | untouched;
    add_returned(known, block->taken, wanted);
}

static void follow_block(Functions *known, uint32_t id)
{
    Spares *spares = (Spares *)known;
    const Block *block = &known->flow->blocks.items[id];
    const Summary *summary = &known->summaries[id];
    include_spares(known, &spares->live[id],
                   read_by(spares, id) | (live_at_end(spares, id) & ~(unsigned)summary->written));
    if ((block->traits & BLOCK_HANDLER) && !spares->has_doubts)
        include_spares(known, &known->at_handler, spares->live[id]);
    if ((block->traits & BLOCK_ENTRY) && (flow_marks(known->flow, block_address(known->flow, id)) & MARK_TAKEN))
        include_spares(known, &spares->at_label[block->region], spares->live[id]);
    if (summary->is_pointed_to) {
        if (summary->read & known->all)
            include_spares(known, &known->at_pointed_entry, read_for_use(known->flow, block));
        add_returned(known, id, known->at_pointed_return);
    }
    if (flow_is_call(summary->flow) && block->next != NO_BLOCK && !summary->is_slot_branch)
        follow_call(spares, id);
}

/* A caller that cannot be seen may rely on a function that saves and restores a register. A callee that cannot be seen
 * may read one that was just set. Code without unwinding tables often has conventions of its own, so there nothing is
 * free. */
static unsigned kept_at_end(Spares *spares, uint32_t id)
{
    const Flow *flow = spares->known.flow;
    const Block *block = &flow->blocks.items[id];
    const Summary *summary = &spares->known.summaries[id];
    const Insn *last = block_last(flow, block);
    if (summary->is_slot_branch && (flow->image->is_go || keeps_registers(flow_slot_of(flow, last)->name)))
        return EVERY_SPARE;
    if (summary->flow == FLOW_JUMP_INDIRECT && flow_is_in_plt(flow, last->address))
        return summary->written | last->reads; /* mold's entries pass their number in one */
    if (summary->is_slot_branch)
        return 0;
    if (!(flow->regions.items[block->region].traits & REGION_HAS_FRAME))
        return EVERY_SPARE;
    unsigned kept = live_at_end(spares, id) | function_of(&spares->known, id)->returned;
    if (summary->flow == FLOW_RETURN)
        return kept | spares->saved[block->region];
    kept |= live_after_call(spares, block);
    if (summary->flow == FLOW_CALL)
        return kept;
    /* The operand is kept too, since a signal can make the instruction start again. */
    return kept | summary->written | last->reads | spares->known.at_pointed_entry |
           (is_threaded_jump(flow, block) ? 0 : flow->target->static_chain);
}

/* The functions that a resolver picks from are reached by way of the loader's slots, as exported ones are. */
static void add_choices(const Flow *flow, const Region *resolver, bool *is_exported)
{
    for (const Block *block = &flow->blocks.items[resolver->first_block], *end = block + resolver->block_count;
         block < end; block++) {
        for (const Insn *insn = block_insns(flow, block); insn <= block_last(flow, block); insn++) {
            uint32_t id =
                insn->reference_kind == REFERS_TO_ADDRESS ? flow_block_at(flow, insn_reference(insn)) : NO_BLOCK;
            if (id != NO_BLOCK && flow->regions.items[flow->blocks.items[id].region].first_block == id)
                is_exported[flow->blocks.items[id].region] = true;
        }
    }
}

static const bool *find_exported(Arena *scratch, const Functions *known)
{
    const Flow *flow = known->flow;
    bool *is_exported = ARENA_NEW(scratch, bool, flow->regions.count);
    VEC_EACH (symbol, flow->image->symbols) {
        uint32_t id = symbol->is_exported ? flow_block_at(flow, symbol->address) : NO_BLOCK;
        if (id != NO_BLOCK && known->summaries[id].is_pointed_to && !keeps_registers(symbol->name))
            is_exported[flow->blocks.items[id].region] = true;
    }
    VEC_EACH (relocation, flow->image->relocations) {
        bool is_resolved =
            !relocation->is_packed && flow->target->relocation_kind(relocation->type) == RELOCATION_RESOLVER;
        uint32_t id = is_resolved ? flow_block_at(flow, relocation->value) : NO_BLOCK;
        if (id != NO_BLOCK)
            add_choices(flow, &flow->regions.items[flow->blocks.items[id].region], is_exported);
    }
    return is_exported;
}

/* A caller that cannot be seen, such as generated code, may rely on a function that never changes a register. That is
 * not so of an ordinary exported one, as the loader may change them on the way to it. */
static void add_unseen_callers(Arena *scratch, const Functions *known)
{
    const Flow *flow = known->flow;
    const bool *is_exported = find_exported(scratch, known);
    for (size_t id = 0; id < flow->regions.count; id++) {
        const Region *region = &flow->regions.items[id];
        Function *function = &known->functions[id];
        bool is_hidden =
            (flow_marks(flow, region->address) & MARK_CALLED) && !known->summaries[region->first_block].is_pointed_to;
        bool is_plain = (region->traits & (REGION_HAS_FRAME | REGION_HAS_LABELS)) == REGION_HAS_FRAME;
        function->returned = is_plain && (is_hidden || is_exported[id]) ? 0 : known->all & ~function->overwritten;
    }
}

void analyse_spares(Flow *flow, const Summary *summaries)
{
    Arena scratch = {0};
    Spares spares = {summarise_functions(&scratch, flow, summaries), ARENA_NEW(&scratch, uint8_t, flow->blocks.count),
                     .saved = ARENA_NEW(&scratch, uint8_t, flow->regions.count),
                     ARENA_NEW(&scratch, uint8_t, flow->regions.count)};
    const uint8_t *values = find_spare_values(&scratch, spares.known);
    add_unseen_callers(&scratch, &spares.known);
    repeat_until_settled(&spares.known, follow_block);
    for (size_t id = 0; id < flow->regions.count; id++)
        spares.saved[id] = spares.live[flow->regions.items[id].first_block];
    spares.has_doubts = true;
    repeat_until_settled(&spares.known, follow_block);
    for (uint32_t id = 0; id < flow->blocks.count; id++) {
        FlowKind kind = summaries[id].flow;
        if (kind != FLOW_RETURN && kind != FLOW_JUMP_INDIRECT && !flow_is_call(kind))
            continue;
        unsigned kept = kept_at_end(&spares, id) | values[id];
        for (unsigned i = 0; i < SPARE_REGISTERS; i++)
            flow->blocks.items[id].free_spares |= (uint8_t)(!(kept & flow->target->spares[i]) << i);
    }
    arena_free(&scratch);
}
