/* liveness.c: which flags are live at each block, over the whole module.
 *
 * Assembly passes flags through calls and returns, so the calling convention is trusted only at the module's edge.
 * Inside it, a return keeps what any of the function's callers reads, and a branch through a pointer what any function
 * with a known address reads. For compiled code both come to nothing.
 *
 * Where control is lost sight of, all flags are taken to be live. One such place must not slow every branch through a
 * pointer, so what those keep is settled first, from the flags that are seen to be read. */
#include "flow/discovery.h"

typedef struct {
    Flow *flow;
    const Summary *summaries;
    uint8_t *at_return; /* for each region */
    uint8_t *at_label;  /* for each region: at any of its entries */
    uint8_t at_frameless_label;
    uint8_t at_pointed_entry;  /* of any function whose address is known */
    uint8_t at_pointed_return; /* of any call through a pointer */
    uint8_t at_handler;        /* of any threaded interpreter */
    bool has_doubts;           /* the sets for pointers and handlers are settled */
    bool changed;
} Liveness;

static void include(Liveness *liveness, uint8_t *set, unsigned flags)
{
    liveness->changed |= (flags & ~*set) != 0;
    *set |= (uint8_t)flags;
}

static void include_everywhere(Liveness *liveness, uint8_t *set, unsigned flags)
{
    include(liveness, set, liveness->has_doubts ? 0 : flags);
}

static unsigned live_unseen(const Liveness *liveness)
{
    return liveness->has_doubts ? liveness->flow->target->flags : 0;
}

static unsigned live_at(const Liveness *liveness, uint32_t block)
{
    return block == NO_BLOCK ? live_unseen(liveness) : liveness->flow->blocks.items[block].flags_in;
}

/* Without unwinding tables, a function's labels may have been taken for functions, or parts of others. */
static uint8_t *at_label(Liveness *liveness, const Block *block)
{
    bool has_frame = liveness->flow->regions.items[block->region].traits & REGION_HAS_FRAME;
    return has_frame ? &liveness->at_label[block->region] : &liveness->at_frameless_label;
}

static unsigned live_after_jump(Liveness *liveness, const Block *from, uint32_t to)
{
    if (to != NO_BLOCK)
        include(liveness, &liveness->at_return[liveness->flow->blocks.items[to].region],
                liveness->at_return[from->region]);
    return live_at(liveness, to);
}

static unsigned live_after_indirect_jump(Liveness *liveness, const Block *block)
{
    const Flow *flow = liveness->flow;
    const JumpTable *table = flow_table_of(flow, block_last(flow, block));
    if (table && table->is_constant) {
        unsigned live = 0;
        VEC_EACH (target, table->targets)
            live |= live_after_jump(liveness, block, flow_block_at(flow, *target));
        return live;
    }
    if (flow_is_in_plt(flow, block_last(flow, block)->address))
        return 0;
    include_everywhere(liveness, &liveness->at_pointed_return, liveness->at_return[block->region]);
    unsigned traits = flow->regions.items[block->region].traits;
    if (is_threaded_jump(flow, block))
        return liveness->at_handler | liveness->at_pointed_entry | liveness->at_return[block->region];
    if ((block->traits & BLOCK_COMPUTED_JUMP) || (traits & (REGION_HAS_LABELS | REGION_HAS_FRAME)) != REGION_HAS_FRAME)
        return live_unseen(liveness) | *at_label(liveness, block) | liveness->at_pointed_entry;
    return liveness->at_pointed_entry | liveness->at_return[block->region];
}

static unsigned live_after(Liveness *liveness, const Block *block, const Summary *summary)
{
    const Flow *flow = liveness->flow;
    unsigned after_call = block->next == NO_BLOCK ? 0 : live_at(liveness, block->next);
    if (summary->is_slot_branch)
        return 0;
    switch ((FlowKind)summary->flow) {
    case FLOW_ON:
    case FLOW_SYSTEM:
        return live_after_jump(liveness, block, block->next);
    case FLOW_JUMP:
        return live_after_jump(liveness, block, block->taken);
    case FLOW_BRANCH:
        return live_after_jump(liveness, block, block->taken) | live_after_jump(liveness, block, block->next);
    case FLOW_CALL:
        if (block->taken != NO_BLOCK)
            include(liveness, &liveness->at_return[flow->blocks.items[block->taken].region], after_call);
        return live_at(liveness, block->taken);
    case FLOW_CALL_INDIRECT:
        include_everywhere(liveness, &liveness->at_pointed_return, after_call);
        return liveness->at_pointed_entry | after_call;
    case FLOW_JUMP_INDIRECT:
        return live_after_indirect_jump(liveness, block);
    case FLOW_RETURN:
        return flow->regions.items[block->region].traits & REGION_RETURNS_ODDLY ? live_unseen(liveness)
                                                                                : liveness->at_return[block->region];
    default:
        return 0;
    }
}

Summary *summarise_blocks(Arena *arena, const Flow *flow)
{
    Summary *summaries = ARENA_NEW(arena, Summary, flow->blocks.count);
    for (uint32_t id = 0; id < flow->blocks.count; id++) {
        const Block *block = &flow->blocks.items[id];
        const Insn *first = block_insns(flow, block), *last = block_last(flow, block);
        Summary *summary = &summaries[id];
        summary->flow = last->flow;
        summary->is_conditional = last->traits & INSN_CONDITIONAL;
        summary->is_pointed_to =
            id == flow->regions.items[block->region].first_block && (flow_marks(flow, first->address) & MARK_TAKEN);
        summary->is_slot_branch = flow_slot_of(flow, last) != NULL;
        for (const Insn *insn = last + 1; insn-- > first;) {
            summary->read = live_before(insn, summary->read);
            summary->written |= insn->writes;
        }
    }
    return summaries;
}

static void follow_block(Liveness *liveness, size_t id)
{
    Block *block = &liveness->flow->blocks.items[id];
    const Summary *summary = &liveness->summaries[id];
    block->flags_out = (uint8_t)(live_after(liveness, block, summary) |
                                 (summary->is_conditional ? live_after_jump(liveness, block, block->next) : 0));
    include(liveness, &block->flags_in, block->flags_out & ~(unsigned)summary->written);
    if (block->traits & BLOCK_ENTRY)
        include(liveness, at_label(liveness, block), block->flags_in);
    if (block->traits & BLOCK_HANDLER)
        include_everywhere(liveness, &liveness->at_handler, block->flags_in);
    if (summary->is_pointed_to) {
        include_everywhere(liveness, &liveness->at_pointed_entry, block->flags_in);
        include(liveness, &liveness->at_return[block->region], liveness->at_pointed_return);
    }
}

static void settle(Liveness *liveness)
{
    do {
        liveness->changed = false;
        for (size_t id = liveness->flow->blocks.count; id--;)
            follow_block(liveness, id);
    } while (liveness->changed);
}

void analyse_flags(Flow *flow, const Summary *summaries)
{
    Arena scratch = {0};
    Liveness liveness = {flow, summaries, ARENA_NEW(&scratch, uint8_t, flow->regions.count),
                         .at_label = ARENA_NEW(&scratch, uint8_t, flow->regions.count)};
    for (uint32_t id = 0; id < flow->blocks.count; id++)
        flow->blocks.items[id].flags_in = summaries[id].read & flow->target->flags;
    if (flow->options.fragment_entry && flow->regions.count) /* generated code has conventions of its own */
        liveness.at_pointed_entry = liveness.at_return[0] = flow->target->flags;
    settle(&liveness);
    liveness.has_doubts = true;
    settle(&liveness);
    arena_free(&scratch);
}
