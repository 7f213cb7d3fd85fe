/* code_loops.c: a function's loops, from its blocks.
 *
 * A call leads on to its return site unless the callee plainly never returns: compilers put unrelated code after such
 * a call, and a false way into a loop would hide the loop. Each jump table is a node, after those of the blocks. */
#include "flow/discovery.h"
#include "graph/loops.h"
#include "tool/code_knowledge.h"

typedef struct RegionLoops {
    LoopForest forest; /* `innermost` is NULL until it is found */
    bool is_judged, may_return;
} RegionLoops;

static RegionLoops *loops_of_region(InlayModule *module, uint32_t region)
{
    Knowledge *knowledge = knowledge_of(module);
    if (!knowledge->loops)
        knowledge->loops = ARENA_NEW(module->arena, RegionLoops, module->flow->regions.count);
    return &knowledge->loops[region];
}

static bool leads_out(const Flow *flow, const Block *from, uint32_t to)
{
    return to == NO_BLOCK || flow->blocks.items[to].region != from->region;
}

static bool has_way_out(const Flow *flow, const Region *region)
{
    for (uint32_t i = 0; i < region->block_count; i++) {
        const Block *block = &flow->blocks.items[region->first_block + i];
        FlowKind kind = block_last(flow, block)->flow;
        if (kind == FLOW_RETURN || kind == FLOW_JUMP_INDIRECT ||
            ((kind == FLOW_JUMP || kind == FLOW_BRANCH) && leads_out(flow, block, block->taken)) ||
            (kind == FLOW_ON && leads_out(flow, block, block->next)))
            return true;
    }
    return false;
}

bool call_may_return(InlayModule *module, const Block *block)
{
    const Flow *flow = module->flow;
    if (never_returns(flow_import_name(flow, block_last(flow, block))))
        return false;
    if (block->taken == NO_BLOCK)
        return true;
    uint32_t region = flow->blocks.items[block->taken].region;
    RegionLoops *callee = loops_of_region(module, region);
    if (!callee->is_judged)
        callee->may_return = has_way_out(flow, &flow->regions.items[region]);
    callee->is_judged = true;
    return callee->may_return;
}

typedef struct {
    Arena scratch;
    const Region *region;
    Digraph graph;
    VEC(const JumpTable *) tables;
} Builder;

static void link_to_block(Builder *builder, uint32_t node, uint32_t block)
{
    uint32_t to = block - builder->region->first_block;
    if (block != NO_BLOCK && to < builder->region->block_count)
        VEC_PUSH(&builder->scratch, builder->graph.links, (Link){node, to});
}

static uint32_t table_node(Builder *builder, const Flow *flow, const JumpTable *table)
{
    for (size_t i = builder->tables.count; i--;)
        if (builder->tables.items[i] == table)
            return builder->graph.block_count + (uint32_t)i;
    VEC_PUSH(&builder->scratch, builder->tables, table);
    VEC_EACH (target, table->targets)
        link_to_block(builder, builder->graph.node_count, flow_block_at(flow, *target));
    return builder->graph.node_count++;
}

static void link_block(Builder *builder, InlayModule *module, uint32_t node)
{
    const Block *block = &module->flow->blocks.items[builder->region->first_block + node];
    const Insn *last = block_last(module->flow, block);
    if (!flow_is_call(last->flow))
        link_to_block(builder, node, block->taken);
    if (!flow_is_call(last->flow) || call_may_return(module, block))
        link_to_block(builder, node, block->next);
    const JumpTable *table = flow_table_of(module->flow, last);
    if (table) {
        Link link = {node, table_node(builder, module->flow, table)};
        VEC_PUSH(&builder->scratch, builder->graph.links, link);
    }
}

static const LoopForest *forest_of(InlayFunction function)
{
    LoopForest *forest = &loops_of_region(function.module, function.id)->forest;
    if (forest->innermost)
        return forest;
    uint32_t count = region_of(function)->block_count;
    Builder builder = {.region = region_of(function), .graph = {.node_count = count, .block_count = count}};
    for (uint32_t node = 0; node < count; node++)
        link_block(&builder, function.module, node);
    *forest = find_loops(function.module->arena, &builder.graph);
    arena_free(&builder.scratch);
    return forest;
}

size_t inlay_loop_count(InlayFunction function)
{
    return forest_of(function)->count;
}

InlayLoop inlay_loop(InlayFunction function, size_t index)
{
    const Loop *loop = &forest_of(function)->loops[checked_index(index, inlay_loop_count(function), __func__)];
    return (InlayLoop){inlay_block(function, loop->head), loop->depth, (uint32_t)index};
}

bool inlay_loop_contains(InlayLoop loop, InlayBlock block)
{
    InlayFunction function = inlay_block_function(loop.head);
    return block.module == function.module && block_of(block)->region == function.id &&
           loop_contains(forest_of(function), loop.id, block.id - region_of(function)->first_block);
}
