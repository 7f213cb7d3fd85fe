/* farewell.c: prints as the program ends. */
#include <inlay/tool.h>

INLAY_ON(program_end, void) { inlay_print("farewell\n"); }

INLAY_TOOL(farewell, .summary = "prints as the program ends");
