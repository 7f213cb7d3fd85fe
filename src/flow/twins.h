/* twins.h: which jumps through a table become edges of their region's graph. The others' targets become entries. */
#ifndef INLAY_FLOW_TWINS_H
#define INLAY_FLOW_TWINS_H

#include "flow/flow.h"

/* The twin of a longer table would cost more in space, and in cache misses, than the look-up that it saves. */
enum { LONGEST_TWIN = 1024 };

/* The registers that a whole twin jump can use: they are dead, and none of its instructions names them. */
static inline uint64_t flow_free_for_twin(const Flow *flow, const Block *block, const Dispatch *dispatch)
{
    Run run = block_run(flow, block);
    uint64_t busy = flow->live_registers[block - flow->blocks.items].out;
    for (size_t i = dispatch->load; i < run.count; i++) {
        RegisterUse use = flow->target->register_use(&run.insns[i], run_bytes(run, i));
        busy |= use.read | use.written;
    }
    return flow->target->convention->usable & ~busy;
}

/* Whether the block ends in a jump that can go through a translated twin of its table, and if so, how. The checks in
 * front of a twin may change the flags, which must then be dead at every target. */
static inline bool flow_can_use_twin(const Flow *flow, const Block *block, Dispatch *dispatch)
{
    const JumpTable *table = flow_table_of(flow, block_last(flow, block));
    return table && table->is_constant && table->targets.count <= LONGEST_TWIN &&
           flow->target->classify_jump(block_run(flow, block), dispatch) == JUMP_BY_TABLE && dispatch->can_use_twin &&
           (!block->flags_out || dispatch->can_keep_flags) && (!dispatch->table || dispatch->table == table->address) &&
           (!dispatch->is_whole || !flow->target->convention || flow_free_for_twin(flow, block, dispatch));
}

#endif
