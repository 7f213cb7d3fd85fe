/* code_paths.c: the functions of inlay/paths.h, on top of the numbering that `inlay cc` uses too.
 *
 * Nothing can be put on the way through a jump table, so its cases start paths, as do all blocks that can be reached
 * from outside the function. */
#include "profile/path_table.h"
#include "tool/code_knowledge.h"

#include <inlay/paths.h>

typedef struct {
    InlayFunction function;
    Arena scratch;
    PathGraph graph;
    VEC(InlayPathExit *) exits; /* for each link */
    InlayPathBlock *blocks;
} Numbering;

static void add_link(Numbering *numbering, uint32_t from, uint32_t to_block, InlayPathExit *exit)
{
    const Region *region = region_of(numbering->function);
    uint32_t to = to_block - region->first_block;
    bool is_inside = to_block != NO_BLOCK && to < region->block_count;
    VEC_PUSH(&numbering->scratch, numbering->graph.links,
             (PathLink){from, is_inside ? to : OUT_OF_GRAPH, .frequency = is_inside && to <= from + 1});
    VEC_PUSH(&numbering->scratch, numbering->exits, exit);
}

static void add_block(Numbering *numbering, uint32_t id)
{
    InlayModule *module = numbering->function.module;
    const Flow *flow = module->flow;
    const Region *region = region_of(numbering->function);
    const Block *block = block_of(inlay_block(numbering->function, id));
    const Insn *last = block_last(flow, block);
    InlayPathBlock *own = &numbering->blocks[id];
    bool is_call = flow_is_call(last->flow);
    bool comes_back = is_call && call_may_return(module, block) && block->next != NO_BLOCK;
    if (last->flow == FLOW_JUMP || (has_condition(last) && !comes_back))
        add_link(numbering, id, is_call ? NO_BLOCK : block->taken, &own->taken);
    if (has_condition(last) || (is_call ? comes_back : block->next != NO_BLOCK))
        add_link(numbering, id, block->next, &own->onward);
    const JumpTable *table = flow_table_of(flow, last);
    for (size_t i = 0; table && i < table->targets.count; i++) {
        uint32_t target = flow_block_at(flow, table->targets.items[i]) - region->first_block;
        if (target < region->block_count)
            numbering->blocks[target].starts = true;
    }
}

static void mark_starts(Numbering *numbering, size_t count)
{
    bool *is_reached = ARENA_NEW(&numbering->scratch, bool, count);
    VEC_EACH (link, numbering->graph.links)
        if (link->to != OUT_OF_GRAPH)
            is_reached[link->to] = true;
    for (size_t id = 0; id < count; id++) {
        InlayBlock block = inlay_block(numbering->function, id);
        numbering->blocks[id].starts |= !is_reached[id] || inlay_block_arrivals(block) & ~(unsigned)INLAY_BY_RETURN;
        VEC_PUSH(&numbering->scratch, numbering->graph.nodes,
                 (PathNode){inlay_instruction(block, 0).address, .is_start = numbering->blocks[id].starts});
    }
    VEC_EACH (link, numbering->graph.links)
        link->is_cut = link->to == OUT_OF_GRAPH || numbering->blocks[link->to].starts;
}

const InlayPathBlock *inlay_number_paths(InlayFunction function, InlaySite site, uint64_t limit)
{
    size_t count = inlay_block_count(function);
    Numbering numbering = {function, .blocks = ARENA_NEW(function.module->arena, InlayPathBlock, count)};
    const PathGraph *graph = &numbering.graph;
    for (uint32_t id = 0; id < count; id++)
        add_block(&numbering, id);
    mark_starts(&numbering, count);
    number_paths(&numbering.scratch, &numbering.graph, limit);
    for (size_t id = 0; id < graph->nodes.count; id++)
        numbering.blocks[id].first = graph->nodes.items[id].first_number;
    for (size_t id = 0; id < numbering.exits.count; id++) {
        const PathLink *link = &graph->links.items[id];
        bool starts = link->is_cut && link->to != OUT_OF_GRAPH && !numbering.blocks[link->to].starts;
        *numbering.exits.items[id] =
            (InlayPathExit){true, link->is_cut, starts, link->value, starts ? numbering.blocks[link->to].first : 0};
    }
    Slice facts = encode_paths(&numbering.scratch, graph, 0);
    inlay_attach(site, facts.data, facts.size);
    arena_free(&numbering.scratch);
    return numbering.blocks;
}

void inlay_add_path(const InlayThread *thread, InlaySiteInfo *site, uint64_t number, uint64_t count)
{
    static Arena graphs; /* they last as the sites do */
    if (!site->state) {
        PathGraph graph;
        if (!decode_paths(&graphs, (Slice){site->facts, site->facts_size}, 0, &graph))
            return;
        site->state = arena_copy(&graphs, &graph, sizeof graph);
    }
    Arena scratch = {0};
    InlayCell cells[PATH_COLUMN_COUNT] = {[PATH_PLACE].place = site->place,
                                          [PATH_THREAD].number = thread->number,
                                          [PATH_NUMBER].number = number,
                                          [PATH_COUNT].number = count};
    if (describe_path(&scratch, site->state, cells))
        inlay_add_row(inlay_table(PATH_TABLE, PATH_TABLE_SUMMARY, path_columns), cells);
    arena_free(&scratch);
}
