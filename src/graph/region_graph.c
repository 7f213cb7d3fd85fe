#include "graph/region_graph.h"

static void add_edge(EdgeList *edges, const RegionGraph *graph, uint32_t block, EdgeKind kind, uint32_t to)
{
    uint32_t from = node_after(block);
    if (kind == EDGE_ENTRY || kind == EDGE_BODY)
        from = kind == EDGE_ENTRY ? NODE_OUTSIDE : node_before(block);
    bool counted = graph->blocks.items[block].counted >> kind & 1;
    edges->items[edges->count++] = (Edge){from, to, block, (uint8_t)kind, counted};
}

EdgeList graph_edges(Arena *arena, const RegionGraph *graph)
{
    enum { MOST_PER_BLOCK = 4 };
    EdgeList edges = {0};
    VEC_RESERVE(arena, edges, MOST_PER_BLOCK * graph->blocks.count + graph->cases.count + 1);
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        Ending ending = block->ending;
        if (block->is_entry)
            add_edge(&edges, graph, id, EDGE_ENTRY, node_before(id));
        add_edge(&edges, graph, id, EDGE_BODY, node_after(id));
        if (ending == END_JUMP || ending == END_BRANCH)
            add_edge(&edges, graph, id, EDGE_TAKEN, node_before(block->taken));
        if (ending == END_FALL || ending == END_BRANCH)
            add_edge(&edges, graph, id, EDGE_NEXT, node_before(block->next));
        if (ending == END_CALL || ending == END_LEAVE || ending == END_DISPATCH)
            add_edge(&edges, graph, id, EDGE_LEAVE, NODE_OUTSIDE);
        if (ending == END_DISPATCH)
            add_edge(&edges, graph, id, EDGE_DISPATCH, node_of_table(graph, block->table));
    }
    for (uint32_t id = 0; id < graph->cases.count; id++) {
        const GraphCase *choice = &graph->cases.items[id];
        edges.items[edges.count++] =
            (Edge){node_of_table(graph, choice->table), node_before(choice->block), id, EDGE_CASE, choice->counted};
    }
    return edges;
}
