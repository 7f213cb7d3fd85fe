/* module.h: what stands behind the handles of inlay/code.h. */
#ifndef INLAY_TOOL_MODULE_H
#define INLAY_TOOL_MODULE_H

#include "tool/apart.h"
#include "tool/probes.h"

struct InlayModule {
    Arena *arena;
    const Flow *flow;
    const Tool *tool;
    Probes probes;
    struct Knowledge *knowledge; /* what code.c has worked out so far; NULL at first */
    struct Drafts *drafts;       /* the same, for the requests that are being gathered */
};

/* An index that a tool has passed to `function`. A bad one ends its first part, as there is nothing to give it. */
static inline size_t checked_index(size_t index, size_t count, const char *function)
{
    if (index >= count) {
        inlay_fail("%s is given the index %zu, where there are %zu; keep it below %s_count", function, index, count,
                   function);
        apart_give_up();
    }
    return index;
}

static inline const Region *region_of(InlayFunction function)
{
    return &function.module->flow->regions.items[function.id];
}

static inline const Block *block_of(InlayBlock block)
{
    return &block.module->flow->blocks.items[block.id];
}

static inline bool has_condition(const Insn *insn)
{
    return insn->flow == FLOW_BRANCH || (insn->traits & INSN_CONDITIONAL);
}

static inline const Insn *insn_of(InlayInstruction instruction)
{
    return block_insns(instruction.block.module->flow, block_of(instruction.block)) + instruction.index;
}

static inline const uint8_t *bytes_of(InlayInstruction instruction)
{
    return image_bytes_at(instruction.block.module->flow->image, instruction.address).data;
}

#endif
