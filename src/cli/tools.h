/* tools.h: what the commands that take -t share. */
#ifndef INLAY_CLI_TOOLS_H
#define INLAY_CLI_TOOLS_H

#include "tool/tool.h"

/* tool_load_for, which prints any error and gives a status. */
int load_tool(Arena *arena, const Target *target, const char *request, Tool *out);

#endif
