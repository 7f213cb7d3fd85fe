/* tool.h: find a tool, give it its options, and have it ready to instrument modules. */
#ifndef INLAY_TOOL_TOOL_H
#define INLAY_TOOL_TOOL_H

#include "tool/probe_image.h"

#include <inlay/tool.h>

typedef struct {
    const InlayTool *definition;
    const char *identity; /* what profiles call it: enough to find it again, with its options */
    uint64_t hash;        /* of all that its translations depend on */
    ProbeImage *probes;   /* NULL if it only counts flow */
} Tool;

/* The stock tools in turn, and then NULL. */
const InlayTool *stock_tool(size_t index);
/* `request` is a stock tool's name or a C file, with any options after commas. A process has one tool. */
bool tool_load(Arena *arena, const char *request, Tool *out, Error *err);
/* False, with the message, if inlay_fail has been called. */
bool tool_is_sound(Error *err);

#endif
