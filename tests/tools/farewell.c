/* farewell.c: prints as the program ends. It has doubles, but no arithmetic with them. */
#include <inlay/tool.h>

INLAY_ON(program_end, void) { inlay_print("farewell %+d|% d|%hhu|%*s|%+.2f|%d\n", 5, 6, 257, -3, "a", 0.25, 7); }

INLAY_TOOL(farewell, .summary = "prints as the program ends");
