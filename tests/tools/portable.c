/* Watches and changes tests/targets/probed.c, on any target. */
#include <inlay/tool.h>

INLAY_PER_THREAD uint64_t stores, first, last, depth, deepest;
INLAY_PER_THREAD char large[5000];

INLAY_PROBE(note_store, uint64_t address, uint64_t size)
{
    first = stores++ ? first : address;
    last = address + size;
    large[sizeof large - 1] = 'z';
}

INLAY_VALUE_PROBE(enter, uint64_t n)
{
    deepest = ++depth > deepest ? depth : deepest;
    return n;
}

INLAY_RETURN_PROBE(leave, uint64_t result, uint64_t n)
{
    depth--;
    return n == 10 ? result + 1000 : result;
}

INLAY_VALUE_PROBE(twice, uint64_t n) { return 2 * n; }

INLAY_ON(program_end, void)
{
    inlay_print("%u stores over %u bytes, %.2f each; depth %u of %u; %c\n", (unsigned)stores, (unsigned)(last - first),
                (double)(unsigned)(last - first) / (unsigned)stores, (unsigned)depth, (unsigned)deepest,
                large[sizeof large - 1]);
}

static void function(InlayFunction function)
{
    InlayPoint entry = inlay_on_entry(function);
    if (inlay_function_matches(function, "fibonacci"))
        inlay_wrap(entry, leave, enter, inlay_argument(0));
    if (inlay_function_matches(function, "leaf"))
        inlay_set(inlay_on_exit(function), inlay_result(), twice, inlay_result());
}

static void instruction(InlayInstruction at)
{
    for (size_t i = 0; inlay_function_matches(inlay_block_function(at.block), "fill") && i < inlay_operand_count(at);
         i++) {
        InlayOperand operand = inlay_operand(at, i);
        if (operand.writes && operand.size == sizeof(uint32_t) &&
            inlay_loop_contains(inlay_loop(inlay_block_function(at.block), 0), at.block))
            inlay_call(inlay_before(at), note_store, inlay_address_of(operand), inlay_size_of(operand));
    }
}

INLAY_TOOL(portable, .function = function, .instruction = instruction);
