/* none: move the code and observe nothing. It shows what translation alone costs, and is the place to start a tool. */
#include <inlay/tool.h>

static void instrument(InlayModule *module)
{
    (void)module;
}

INLAY_TOOL(none, .summary = "only move the code", .instrument = instrument);
