/* load.h: the steps of loading a tool. */
#ifndef INLAY_TOOL_LOAD_H
#define INLAY_TOOL_LOAD_H

#include "tool/tool.h"

/* A tool as the compiler left it. */
typedef struct {
    const InlayTool *definition;
    Slice probes; /* their linked ELF file; empty if it has none */
    bool uses_vectors;
    bool lacks_probes; /* it has some, but not for this target */

    /* The rest is only for a user's tool. */
    const char *path;     /* absolute */
    uint64_t fingerprint; /* of its source and its own headers */
    uint64_t hash;        /* of what was made of them */
    const char *warnings;
} BuiltTool;

/* stock.c */
bool find_stock_tool(const Target *target, const char *name, BuiltTool *out);

/* load.c. Gives false. */
bool refuse_probes(const Target *target, const char *name, Error *err);

/* user_tool.c. The first compiles the file unless that has been done, and the second never does. */
bool open_user_tool(Arena *arena, const Target *target, const char *file, BuiltTool *out, Error *err);
bool reopen_user_tool(Arena *arena, const char *path, uint64_t fingerprint, BuiltTool *out);

/* options.c. Gives the tool the options in `text`, and runs its `configure`. Then adds them to its identity, and that
 * and all else that it depends on to its hash. */
bool configure_tool(Arena *arena, Tool *tool, const char *text, Error *err);

#endif
