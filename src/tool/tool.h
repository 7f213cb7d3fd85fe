/* tool.h: find a tool, and ask it where it wants to observe a module. */
#ifndef INLAY_TOOL_TOOL_H
#define INLAY_TOOL_TOOL_H

#include "flow/flow.h"

#include <inlay/tool.h>

/* What a tool asked for in one module. */
typedef struct {
    bool *counts_flow; /* for each region */
} Probes;

/* The stock tools in turn, and then NULL. */
const InlayTool *stock_tool(size_t index);
/* `request` is a tool's name, with any options after commas. */
bool find_tool(const char *request, const InlayTool **out, Error *err);
Probes apply_tool(Arena *arena, const InlayTool *tool, const Flow *flow);

#endif
