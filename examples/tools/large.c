/* Tells of large allocations as they happen: inlay run -t large.c,least=1M -- PROGRAM */
#include <inlay/tool.h>

static const InlayOption options[] = {{"least", "64K", "the smallest size to tell of"}, {0}};

INLAY_SETTING uint64_t least;

static void configure(void)
{
    least = inlay_option_number("least");
    INLAY_SET(least);
}

INLAY_CONDITION(is_large, uint64_t size) { return size >= least; }

INLAY_PROBE(tell, size_t size, uintptr_t caller) { inlay_print("%zu bytes for %#zx\n", size, caller); }

static void function(InlayFunction function)
{
    if (!inlay_function_matches(function, "malloc"))
        return;
    InlayPoint large = inlay_if(inlay_on_entry(function), is_large, inlay_argument(0));
    inlay_call(large, tell, inlay_argument(0), inlay_return_address());
}

INLAY_TOOL(large, .options = options, .configure = configure, .function = function);
