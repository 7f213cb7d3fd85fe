/* stock.c: the tools that are built in. tools/tools.mk lists them, and links their probes. */
#include "base/embed.h"
#include "tool/load.h"

#define DECLARE(name) extern const InlayTool inlay_tool_##name;
#define DECLARE_WITH_PROBES(name) DECLARE(name) EMBED_FILE(stock_probes_##name, PROBES_FOLDER "/" #name ".elf");
FLOW_TOOLS(DECLARE)
PROBING_TOOLS(DECLARE_WITH_PROBES)

#define ROW(name) {&inlay_tool_##name, NULL, NULL},
#define ROW_WITH_PROBES(name) {&inlay_tool_##name, stock_probes_##name, stock_probes_##name##_end},
static const struct {
    const InlayTool *definition;
    const uint8_t *probes, *probes_end;
} tools[] = {FLOW_TOOLS(ROW) PROBING_TOOLS(ROW_WITH_PROBES)};

const InlayTool *stock_tool(size_t index)
{
    return index < COUNT_OF(tools) ? tools[index].definition : NULL;
}

bool find_stock_tool(const char *name, BuiltTool *out)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        if (strcmp(tools[i].definition->name, name) == 0) {
            Slice probes = {tools[i].probes, (size_t)(tools[i].probes_end - tools[i].probes)};
            *out = (BuiltTool){tools[i].definition, probes, .warnings = ""};
            return true;
        }
    }
    return false;
}
