/* apply.c: have a tool walk a module. */
#include "tool/module.h"

Probes apply_tool(Arena *arena, const Tool *tool, const Flow *flow)
{
    InlayModule module = {arena, flow, tool, .probes = {.counts_flow = ARENA_NEW(arena, bool, flow->regions.count)}};
    tool->definition->instrument(&module);
    return module.probes;
}

void inlay_count_flow(InlayFunction function)
{
    function.module->probes.counts_flow[function.id] = true;
}
