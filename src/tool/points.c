/* points.c: the points and sites of inlay/instrument.h. */
#include "tool/requests.h"

static InlayPoint point_at(InlayBlock block, size_t index, unsigned kind)
{
    return (InlayPoint){block, (uint32_t)index, kind, 0};
}

InlayPoint inlay_before(InlayInstruction instruction)
{
    return point_at(instruction.block, instruction.index, POINT_BEFORE);
}

/* What follows a call that never returns can be another function. */
InlayPoint return_point(InlayBlock caller)
{
    const Flow *flow = caller.module->flow;
    const Block *block = block_of(caller);
    if (block->next == NO_BLOCK ||
        (block_last(flow, block)->flow != FLOW_SYSTEM && flow->blocks.items[block->next].region != block->region))
        return point_at(caller, block->count - 1, POINT_NEVER);
    return point_at((InlayBlock){caller.module, block->next}, 0, POINT_RETURN);
}

InlayPoint inlay_after(InlayInstruction instruction)
{
    if (instruction.index + 1 < block_of(instruction.block)->count)
        return point_at(instruction.block, instruction.index + 1, POINT_AFTER);
    if (insn_of(instruction)->flow == FLOW_ON || has_condition(insn_of(instruction)))
        return point_at(instruction.block, instruction.index, POINT_NEXT);
    return return_point(instruction.block);
}

InlayPoint inlay_on_taken(InlayInstruction instruction)
{
    return point_at(instruction.block, instruction.index,
                    has_condition(insn_of(instruction)) ? POINT_TAKEN : POINT_BEFORE);
}

InlayPoint inlay_in_block(InlayBlock block)
{
    return point_at(block, 0, POINT_ANYWHERE);
}

InlayPoint inlay_on_arrival(InlayBlock block)
{
    return point_at(block, 0, POINT_ARRIVAL);
}

InlayPoint inlay_on_entry(InlayFunction function)
{
    return point_at(inlay_block(function, 0), 0, POINT_ENTRIES);
}

InlayPoint inlay_on_exit(InlayFunction function)
{
    return point_at(inlay_block(function, 0), 0, POINT_EXITS);
}

InlaySite inlay_site(InlayInstruction instruction)
{
    InlayModule *module = instruction.block.module;
    VEC_PUSH(module->arena, module->probes.sites, (MapSite){.address = instruction.address});
    return (InlaySite){module, (uint32_t)module->probes.sites.count - 1};
}

void inlay_attach(InlaySite site, const void *facts, size_t size)
{
    site.module->probes.sites.items[site.id].facts = (Slice){arena_copy(site.module->arena, facts, size), size};
}
