#include "rewrite/analyse.h"

Probes analyse_for_tool(Arena *arena, const Tool *tool, Flow *flow, const bool *is_hidden, bool *precise)
{
    flow_analyse(flow, *precise);
    Probes probes = apply_tool(arena, tool, flow, is_hidden);
    if (probes.sees_returns && !*precise) { /* the blocks come out the same, so the requests still hold */
        *precise = true;
        flow_discover(arena, flow->image, flow->target, flow->unwind, flow->options, flow);
        flow_analyse(flow, *precise);
    }
    return probes;
}
