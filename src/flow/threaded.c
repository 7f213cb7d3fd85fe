/* threaded.c: recognise interpreters whose handlers each end in a jump through a pointer.
 *
 * Any of those jumps can lead to any handler, so they need keep only the flags and registers that some handler reads.
 * That makes a dispatch a third as long. Other jumps through pointers, in a function with labels, could go anywhere. */
#include "flow/discovery.h"

enum { FEWEST_DISPATCHES = 16 };

static bool may_dispatch(const Flow *flow, const Block *block)
{
    const Insn *last = block_last(flow, block);
    return last->flow == FLOW_JUMP_INDIRECT && !(block->traits & BLOCK_COMPUTED_JUMP) && !flow_table_of(flow, last) &&
           !flow_slot_of(flow, last);
}

bool is_threaded_jump(const Flow *flow, const Block *block)
{
    return (flow->regions.items[block->region].traits & REGION_THREADED) && may_dispatch(flow, block);
}

static bool is_interpreter(const Flow *flow, const Region *region)
{
    size_t dispatches = 0;
    for (const Block *block = &flow->blocks.items[region->first_block], *end = block + region->block_count; block < end;
         block++)
        dispatches += may_dispatch(flow, block);
    return dispatches >= FEWEST_DISPATCHES;
}

static void unmark(Flow *flow, const Region *region, uint32_t id)
{
    bool is_within = id != NO_BLOCK && id - region->first_block < region->block_count;
    if (is_within && !(flow_marks(flow, block_address(flow, id)) & MARK_TAKEN))
        flow->blocks.items[id].traits &= (uint8_t)~BLOCK_HANDLER;
}

/* Assembly may name its handlers only by offsets, so a block that nothing leads to is taken for one too. */
static void mark_handlers(Flow *flow, Region *region)
{
    Block *first = &flow->blocks.items[region->first_block], *end = first + region->block_count;
    region->traits |= REGION_THREADED;
    for (Block *block = first; block < end; block++)
        if ((flow_marks(flow, block_address(flow, (uint32_t)(block - flow->blocks.items))) & MARK_TAKEN) ||
            !((block->traits & BLOCK_ENTRY) || (block_insns(flow, block)->traits & INSN_NO_OP)))
            block->traits |= BLOCK_HANDLER;
    for (const Block *block = first; block < end; block++) {
        const JumpTable *table = flow_table_of(flow, block_last(flow, block));
        for (size_t i = 0; table && table->is_constant && i < table->targets.count; i++)
            unmark(flow, region, flow_block_at(flow, table->targets.items[i]));
        unmark(flow, region, block->taken);
        unmark(flow, region, block->next);
    }
}

/* The compiler may have moved rare handlers out of the function. */
void find_threaded_code(Flow *flow)
{
    VEC_EACH (region, flow->regions) {
        if ((region->traits & (REGION_HAS_LABELS | REGION_HAS_FRAME)) != (REGION_HAS_LABELS | REGION_HAS_FRAME) ||
            !is_interpreter(flow, region))
            continue;
        mark_handlers(flow, region);
        for (const Block *block = &flow->blocks.items[region->first_block], *end = block + region->block_count;
             block < end; block++) {
            if (block->taken == NO_BLOCK || flow_is_call(block_last(flow, block)->flow))
                continue;
            Region *part = &flow->regions.items[flow->blocks.items[block->taken].region];
            if (!(part->traits & REGION_THREADED) && !(flow_marks(flow, part->address) & MARK_CALLED))
                mark_handlers(flow, part);
        }
    }
}
