/* count: how often each function, edge, block and instruction runs, in each thread. */
#include <inlay/tool.h>

static void instrument(InlayModule *module)
{
    for (size_t i = 0; i < inlay_function_count(module); i++)
        inlay_count_flow(inlay_function(module, i));
}

INLAY_TOOL(count, .summary = "count every function, edge, block and instruction", .instrument = instrument);
