/* estimate.c: a depth-first search finds the loops; flow is then pushed forward once, growing at each loop's head.
 *
 * A loop with several entries is taken to start at the one that the search met first. That only blurs the guess. */
#include "graph/estimate.h"

#include "graph/groups.h"

#define NO_NODE UINT32_MAX
#define TRIPS 8.0F
#define MOST_FREQUENT 1e20F

typedef struct {
    uint32_t first_out, first_in; /* arcs; each ends where the next node's start */
    uint32_t entered, left;       /* times in the search; 0 before it */
    uint32_t next_arc;
    uint32_t loop; /* the head of the innermost loop around it, not counting its own; or NO_NODE */
    uint32_t depth;
} Node;

typedef struct {
    Node *nodes;
    NodeEstimate *estimates;
    uint32_t count;
    Arc *arcs;
    uint32_t *sources; /* of the arcs, grouped by their ends */
    uint32_t *postorder, *stack;
    uint32_t *groups; /* each is named by the head of the outermost loop found around it so far */
} Graph;

static void index_arcs(Graph *graph, size_t arc_count)
{
    Node *nodes = graph->nodes;
    for (size_t i = 0; i < arc_count; i++) {
        nodes[graph->arcs[i].from + 1].first_out++;
        nodes[graph->arcs[i].to].first_in++;
    }
    for (uint32_t id = 0; id < graph->count; id++) {
        nodes[id + 1].first_out += nodes[id].first_out;
        nodes[id + 1].first_in += nodes[id].first_in;
        nodes[id].next_arc = nodes[id].first_out;
        nodes[id].loop = NO_NODE;
    }
    for (size_t i = 0; i < arc_count; i++)
        graph->sources[--nodes[graph->arcs[i].to].first_in] = graph->arcs[i].from;
}

static void search(Graph *graph)
{
    Node *nodes = graph->nodes;
    uint32_t time = 0, finished = 0;
    for (uint32_t root = 0; root < graph->count; root++) {
        if (nodes[root].entered)
            continue;
        nodes[root].entered = ++time;
        graph->stack[0] = root;
        for (size_t depth = 1; depth;) {
            Node *node = &nodes[graph->stack[depth - 1]];
            if (node->next_arc == node[1].first_out) {
                node->left = ++time;
                graph->postorder[finished++] = graph->stack[--depth];
                continue;
            }
            uint32_t to = graph->arcs[node->next_arc++].to;
            if (!nodes[to].entered) {
                nodes[to].entered = ++time;
                graph->stack[depth++] = to;
            }
        }
    }
}

static bool descends_from(const Graph *graph, uint32_t node, uint32_t ancestor)
{
    return graph->nodes[ancestor].entered <= graph->nodes[node].entered &&
           graph->nodes[node].left <= graph->nodes[ancestor].left;
}

/* Walks back from the arcs that return to `head`. Inner loops are already whole, and join as one. */
static void gather_loop(Graph *graph, uint32_t head)
{
    Node *nodes = graph->nodes;
    graph->stack[0] = head;
    for (size_t depth = 1; depth;) {
        const Node *node = &nodes[graph->stack[--depth]];
        for (uint32_t i = node->first_in; i < node[1].first_in; i++) {
            uint32_t source = group_of(graph->groups, graph->sources[i]);
            if (!descends_from(graph, source, head))
                continue;
            graph->estimates[head].is_loop_head = true;
            if (source != head) {
                nodes[source].loop = graph->groups[source] = head;
                graph->stack[depth++] = source;
            }
        }
    }
}

static void push_flow(Graph *graph, uint32_t id)
{
    const Node *node = &graph->nodes[id];
    NodeEstimate *estimate = &graph->estimates[id];
    if (estimate->is_loop_head && estimate->frequency < MOST_FREQUENT)
        estimate->frequency *= TRIPS;
    Arc *first = &graph->arcs[node->first_out], *end = &graph->arcs[node[1].first_out];
    float total = 0;
    for (Arc *arc = first; arc < end; arc++) {
        const Node *to = &graph->nodes[arc->to];
        bool enters_loop = graph->estimates[arc->to].is_loop_head && !descends_from(graph, id, arc->to);
        arc->frequency = to->depth - enters_loop < node->depth ? arc->odds / TRIPS : arc->odds;
        total += arc->frequency;
    }
    for (Arc *arc = first; arc < end; arc++) {
        arc->frequency *= estimate->frequency / total;
        if (!descends_from(graph, id, arc->to))
            graph->estimates[arc->to].frequency += arc->frequency;
    }
}

void estimate_frequencies(Arena *scratch, NodeEstimate *nodes, uint32_t node_count, Arc *arcs, size_t arc_count)
{
    Graph graph = {ARENA_NEW(scratch, Node, node_count + 1),
                   nodes,
                   node_count,
                   arcs,
                   ARENA_NEW(scratch, uint32_t, arc_count),
                   ARENA_NEW(scratch, uint32_t, node_count),
                   ARENA_NEW(scratch, uint32_t, node_count),
                   groups_new(scratch, node_count)};
    index_arcs(&graph, arc_count);
    search(&graph);
    for (uint32_t i = 0; i < node_count; i++)
        gather_loop(&graph, graph.postorder[i]);
    for (uint32_t i = node_count; i--;) {
        Node *node = &graph.nodes[graph.postorder[i]];
        node->depth =
            (node->loop == NO_NODE ? 0 : graph.nodes[node->loop].depth) + nodes[graph.postorder[i]].is_loop_head;
    }
    for (uint32_t i = node_count; i--;)
        push_flow(&graph, graph.postorder[i]);
}
