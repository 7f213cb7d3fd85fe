/* Has probes only on the edges of branches, where no instruction of the program stands. They use floating point. */
#include <inlay/tool.h>

INLAY_PER_THREAD double share_taken;

INLAY_PROBE(note, uint64_t is_taken) { share_taken = (share_taken + (double)(int)is_taken) / 2; }

static void instruction(InlayInstruction at)
{
    if (inlay_class(at) != INLAY_BRANCH)
        return;
    inlay_call(inlay_on_taken(at), note, inlay_constant(1));
    inlay_call(inlay_after(at), note, inlay_constant(0));
}

INLAY_TOOL(edges, .instruction = instruction);
