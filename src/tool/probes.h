/* probes.h: what a tool asked for in one module. */
#ifndef INLAY_TOOL_PROBES_H
#define INLAY_TOOL_PROBES_H

#include "flow/flow.h"
#include "profile/map.h"
#include "tool/tool.h"

typedef struct {
    bool *counts_flow; /* for each region */
    SiteList sites;
} Probes;

/* If the tool fails, tool_is_sound tells. */
Probes apply_tool(Arena *arena, const Tool *tool, const Flow *flow);

#endif
