/* Counts instructions: inlay run -t instructions.c -- PROGRAM */
#include <inlay/tool.h>

INLAY_PER_THREAD uint64_t executed;

INLAY_PROBE(add, uint64_t count) { executed += count; }

static void block(InlayBlock at) { inlay_call(inlay_in_block(at), add, inlay_constant(inlay_instruction_count(at))); }

static void thread_end(InlayThread *thread) { printf("%lu instructions\n", *INLAY_OF_THREAD(thread, executed)); }

INLAY_TOOL(instructions, .block = block, .thread_end = thread_end);
