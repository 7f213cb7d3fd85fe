/* spare_functions.c: find which functions can return and which spares each may overwrite.
 *
 * Both depend on the callees, and calls can form cycles. So a step is repeated over a function's blocks until nothing
 * changes, and a change has the function's callers gone over again. */
#include "flow/spare_functions.h"

static void find_returning(Functions *functions, uint32_t id)
{
    const Block *block = &functions->flow->blocks.items[id];
    const Summary *summary = &functions->summaries[id];
    Function *function = function_of(functions, id);
    bool can_return = summary->flow == FLOW_RETURN;
    if (summary->flow == FLOW_JUMP_INDIRECT)
        can_return = !summary->is_slot_branch ||
                     !never_returns(flow_slot_of(functions->flow, block_last(functions->flow, block))->name);
    if (summary->flow == FLOW_JUMP || summary->flow == FLOW_BRANCH)
        can_return = block->taken == NO_BLOCK || function_of(functions, block->taken)->can_return;
    if (summary->flow == FLOW_ON || summary->flow == FLOW_BRANCH)
        can_return |= block->next == NO_BLOCK || function_of(functions, block->next)->can_return;
    functions->changed |= can_return && !function->can_return;
    function->can_return |= can_return;
}

/* A compiler may know that a callee never returns, and so not count what that does. */
static void find_overwritten(Functions *functions, uint32_t id)
{
    const Block *block = &functions->flow->blocks.items[id];
    const Summary *summary = &functions->summaries[id];
    uint8_t *overwritten = &function_of(functions, id)->overwritten;
    bool leaves_module = summary->is_slot_branch || summary->flow == FLOW_CALL_INDIRECT;
    include_spares(functions, overwritten, leaves_module ? EVERY_SPARE : summary->written);
    if (block->taken != NO_BLOCK && function_of(functions, block->taken)->can_return)
        include_spares(functions, overwritten, function_of(functions, block->taken)->overwritten);
}

static void add_caller(Arena *scratch, const Functions *functions, const Block *from, uint32_t to)
{
    Function *callee = to == NO_BLOCK ? NULL : function_of(functions, to);
    if (callee && callee != &functions->functions[from->region] &&
        (!callee->callers.count || VEC_LAST(callee->callers) != from->region))
        VEC_PUSH(scratch, callee->callers, from->region);
}

static void find_callers(Arena *scratch, const Functions *functions)
{
    const Flow *flow = functions->flow;
    for (size_t id = 0; id < flow->blocks.count; id++) {
        const Block *block = &flow->blocks.items[id];
        const JumpTable *table =
            functions->summaries[id].flow == FLOW_JUMP_INDIRECT ? flow_table_of(flow, block_last(flow, block)) : NULL;
        add_caller(scratch, functions, block, block->taken);
        add_caller(scratch, functions, block, block->next);
        if (table)
            VEC_EACH (target, table->targets)
                add_caller(scratch, functions, block, flow_block_at(flow, *target));
    }
}

static void settle_region(Functions *functions, Step *step, size_t id)
{
    const Region *region = &functions->flow->regions.items[id];
    Function *function = &functions->functions[id];
    functions->changed = function->is_stale = false;
    for (uint32_t block = region->first_block + region->block_count; block-- > region->first_block;)
        step(functions, block);
    if (!functions->changed)
        return;
    function->is_stale = true;
    VEC_EACH (caller, function->callers)
        functions->functions[*caller].is_stale = true;
}

void repeat_until_settled(Functions *functions, Step *step)
{
    int seen = -1;
    for (bool is_busy = true; is_busy;) {
        int shared = functions->at_pointed_return | functions->at_handler << 8 | functions->at_pointed_entry << 16;
        bool all_are_stale = seen != shared;
        seen = shared;
        is_busy = false;
        for (size_t id = functions->flow->regions.count; id--;) {
            is_busy |= all_are_stale || functions->functions[id].is_stale;
            if (all_are_stale || functions->functions[id].is_stale)
                settle_region(functions, step, id);
        }
    }
}

Functions summarise_functions(Arena *arena, Flow *flow, const Summary *summaries)
{
    Functions functions = {flow, summaries, ARENA_NEW(arena, Function, flow->regions.count),
                           .all = (uint8_t)~flow->target->flags};
    find_callers(arena, &functions);
    repeat_until_settled(&functions, find_returning);
    repeat_until_settled(&functions, find_overwritten);
    return functions;
}

unsigned read_for_use(const Flow *flow, const Block *block)
{
    uint8_t read = 0;
    for (const Insn *first = block_insns(flow, block), *insn = first + block->count; insn-- > first;) {
        bool is_idle = insn->stack_growth > 0 || (insn->traits & INSN_STACK_WRITE) || insn->flow == FLOW_SYSTEM;
        read = is_idle ? read & (uint8_t)~insn->writes : live_before(insn, read);
    }
    return read;
}
