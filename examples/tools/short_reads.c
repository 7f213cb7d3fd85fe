/* Makes every read return at most one byte: inlay run -t short_reads.c -- PROGRAM */
#include <inlay/tool.h>

INLAY_VALUE_PROBE(at_most_one, uint64_t size) { return size > 1 ? 1 : size; }

static void function(InlayFunction function)
{
    if (inlay_function_matches(function, "read"))
        inlay_set(inlay_on_entry(function), inlay_argument(2), at_most_one, inlay_argument(2));
}

INLAY_TOOL(short_reads, .function = function);
