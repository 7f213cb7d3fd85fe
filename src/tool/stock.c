/* stock.c: the tools that are built in. */
#include "tool/tool.h"

#include <string.h>
#include <xxhash.h>

extern const InlayTool inlay_tool_count, inlay_tool_none;

const InlayTool *stock_tool(size_t index)
{
    static const InlayTool *const tools[] = {&inlay_tool_count, &inlay_tool_none};
    return index < COUNT_OF(tools) ? tools[index] : NULL;
}

bool tool_load(Arena *arena, const char *request, Tool *tool, Error *err)
{
    const InlayTool **out = &tool->definition;
    *tool = (Tool){.identity = arena_printf(arena, "%s", request), .hash = XXH3_64bits(request, strlen(request))};
    size_t length = strcspn(request, ",");
    for (size_t i = 0; (*out = stock_tool(i)); i++)
        if (strlen((*out)->name) == length && strncmp(request, (*out)->name, length) == 0)
            return !request[length] || fail(err, "the tool '%s' takes no options", (*out)->name);
    return fail(err, "unknown tool '%.*s'", (int)length, request);
}
