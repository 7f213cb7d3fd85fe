#include "rewrite/region_sets.h"

uint32_t region_of_block(const Flow *flow, uint32_t block)
{
    return block == NO_BLOCK ? NO_BLOCK : flow->blocks.items[block].region;
}

bool add_to_regions(bool *set, uint32_t region)
{
    bool is_new = region != NO_BLOCK && !set[region];
    if (is_new)
        set[region] = true;
    return is_new;
}

static bool is_marked(const Flow *flow, const Region *region, unsigned marks)
{
    for (uint32_t id = region->first_block; id < region->first_block + region->block_count; id++)
        if (flow_marks(flow, block_address(flow, id)) & marks)
            return true;
    return false;
}

bool add_marked(const Flow *flow, bool *set, unsigned marks)
{
    bool has_grown = false;
    for (uint32_t id = 0; id < flow->regions.count; id++)
        has_grown |= !set[id] && is_marked(flow, &flow->regions.items[id], marks) && add_to_regions(set, id);
    return has_grown;
}

/* What follows a call at a region's end is another function. */
void add_reachable(const Flow *flow, bool *set)
{
    for (bool has_grown = true; has_grown;) {
        bool uses_pointers = has_grown = false;
        VEC_EACH (block, flow->blocks) {
            const Insn *last = block_last(flow, block);
            const JumpTable *table = flow_table_of(flow, last);
            if (!set[block->region])
                continue;
            has_grown |= add_to_regions(set, region_of_block(flow, block->taken));
            has_grown |= !flow_is_call(last->flow) && add_to_regions(set, region_of_block(flow, block->next));
            for (size_t i = 0; table && i < table->targets.count; i++)
                has_grown |= add_to_regions(set, region_of_block(flow, flow_block_at(flow, table->targets.items[i])));
            uses_pointers |= last->flow == FLOW_CALL_INDIRECT || (last->flow == FLOW_JUMP_INDIRECT && !table);
        }
        has_grown |= uses_pointers && add_marked(flow, set, MARK_TAKEN);
    }
}
