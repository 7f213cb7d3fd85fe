/* stock.c: the tools that are built in. tools/tools.mk lists them, and links their probes. */
#include "tool/load.h"

#define DECLARE(name) extern const InlayTool inlay_tool_##name;
FLOW_TOOLS(DECLARE)
PROBING_TOOLS(DECLARE)

#define ROW(name) {&inlay_tool_##name, NULL},
#define ROW_WITH_PROBES(name) {&inlay_tool_##name, #name ".probes"},
static const struct {
    const InlayTool *definition;
    const char *probes;
} tools[] = {FLOW_TOOLS(ROW) PROBING_TOOLS(ROW_WITH_PROBES)};

const InlayTool *stock_tool(size_t index)
{
    return index < COUNT_OF(tools) ? tools[index].definition : NULL;
}

bool find_stock_tool(const Target *target, const char *name, BuiltTool *out)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        if (strcmp(tools[i].definition->name, name) == 0) {
            Slice probes = tools[i].probes ? target_file(target, tools[i].probes) : (Slice){0};
            *out = (BuiltTool){tools[i].definition, probes, .lacks_probes = tools[i].probes && !probes.size,
                               .warnings = ""};
            return true;
        }
    }
    return false;
}
