/* tool.h: find a tool, give it its options, and have it ready to instrument modules. A process has one tool. */
#ifndef INLAY_TOOL_TOOL_H
#define INLAY_TOOL_TOOL_H

#include "tool/probe_image.h"

#include <inlay/tool.h>

typedef struct {
    const InlayTool *definition;
    const char *identity; /* what profiles call it: enough to find it again, with its options */
    uint64_t hash;        /* of all that its translations depend on */
    ProbeImage *probes;   /* NULL if it only counts flow */
    const char *warnings; /* the compiler's, about a user's file; or "" */
    bool is_misused;      /* it could not be loaded because of its name or options, rather than its code */
} Tool;

/* The stock tools in turn, and then NULL. */
const InlayTool *stock_tool(size_t index);

/* `request` is a stock tool's name or a C file, with any options after commas. */
bool tool_load_for(Arena *arena, const Target *target, const char *request, Tool *out, Error *err);
/* The same, but the tool gets no options and is not configured: it can only be described. */
bool tool_inspect(Arena *arena, const char *request, Tool *out, Error *err);
/* Loads the tool that a profile names. A user's tool must be in the cache, unless `request` names its source.
 * That is NULL, or as for tool_load_for, and then any options in it must be the profile's. */
bool tool_load_again(Arena *arena, const char *identity, const char *request, Tool *out, Error *err);

/* A function that a user's tool has looked for by name, and that the rewritten files only import; or NULL. */
const char *tool_missed_import(void);

/* False, with the message, if inlay_fail has been called. */
bool tool_is_sound(Error *err);

#endif
