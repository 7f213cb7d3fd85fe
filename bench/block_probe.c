/* block_probe.c: the simplest kind of user's tool, with a C probe in every block that adds to a per-thread variable. */
#include <inlay/tool.h>

INLAY_PER_THREAD uint64_t executed;

INLAY_PROBE(add, uint64_t count)
{
    executed += count;
}

static void instrument_block(InlayBlock block)
{
    inlay_call(inlay_in_block(block), add, inlay_constant(inlay_instruction_count(block)));
}

static void note_total(InlayThread *thread)
{
    inlay_note("Thread %u executed %lu instructions.", thread->number, *INLAY_OF_THREAD(thread, executed));
}

INLAY_TOOL(block_probe, .block = instrument_block, .thread_end = note_total);
