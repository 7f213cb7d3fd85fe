/* loops.c: Lengauer and Tarjan's dominators, and then loops from the inside out.
 *
 * Nodes are renumbered in the order of a depth-first search, so a dominator has a lower number than all that it
 * dominates, and an outer head a lower one than an inner. Each finished loop shrinks to its head, so no link is
 * followed twice. Nothing recurses, and the time is O(links * log nodes). */
#include "graph/loops.h"

#include "graph/groups.h"

#define NONE UINT32_MAX

/* Each node's neighbours in one direction. */
typedef struct {
    uint32_t *first; /* a node's neighbours end where the next node's start */
    uint32_t *nodes;
} Neighbours;

/* All links between vertices are numbers in the order of the search. */
typedef struct {
    uint32_t node;
    uint32_t parent, root; /* in the search; a root is its own parent */
    uint32_t dominator;

    uint32_t semidominator;
    uint32_t ancestor, best; /* a short cut up the tree, and the lowest semidominator's vertex on the way */
    uint32_t first_waiting, next_waiting; /* the vertices whose semidominator this is */

    uint32_t head; /* of the innermost loop around it, not counting its own; or NONE */
    bool is_head;
} Vertex;

typedef struct {
    Arena *scratch;
    Vertex *vertices;
    uint32_t count;
    uint32_t *numbers; /* for each node */
    Neighbours sources;
    uint32_t *stack;
    uint32_t *groups; /* each is named by the head of the outermost loop found around it so far */
} Search;

/* A vertex's place in a walk of a tree. Its descendants take the places after it. */
typedef struct {
    uint32_t start, size, used;
} Extent;

static Neighbours list_neighbours(Arena *arena, const Digraph *graph, bool forward)
{
    Neighbours list = {ARENA_NEW(arena, uint32_t, graph->node_count + 1),
                       ARENA_NEW(arena, uint32_t, graph->links.count)};
    VEC_EACH (link, graph->links)
        list.first[forward ? link->from : link->to]++;
    for (uint32_t node = 0; node < graph->node_count; node++)
        list.first[node + 1] += list.first[node];
    VEC_EACH (link, graph->links)
        list.nodes[--list.first[forward ? link->from : link->to]] = forward ? link->to : link->from;
    return list;
}

static uint32_t add_vertex(Search *search, uint32_t node, uint32_t parent, uint32_t root)
{
    uint32_t id = search->numbers[node] = search->count++;
    search->vertices[id] = (Vertex){.node = node,
                                    .parent = parent,
                                    .root = root,
                                    .dominator = id,
                                    .semidominator = id,
                                    .ancestor = NONE,
                                    .best = id,
                                    .first_waiting = NONE,
                                    .head = NONE};
    return id;
}

/* `next` holds each node's first target that has not been tried. */
static void search_from(Search *search, const Neighbours *targets, uint32_t *next, uint32_t start)
{
    uint32_t root = add_vertex(search, start, search->count, search->count);
    for (uint32_t id = root;;) {
        uint32_t node = search->vertices[id].node;
        if (next[node] < targets->first[node + 1]) {
            uint32_t target = targets->nodes[next[node]++];
            id = search->numbers[target] == NONE ? add_vertex(search, target, id, root) : id;
        } else if (id == root) {
            return;
        } else {
            id = search->vertices[id].parent;
        }
    }
}

static Search search_graph(Arena *scratch, const Digraph *graph)
{
    uint32_t count = graph->node_count;
    Search search = {scratch,
                     ARENA_NEW(scratch, Vertex, count),
                     .numbers = ARENA_NEW(scratch, uint32_t, count),
                     .sources = list_neighbours(scratch, graph, false),
                     .stack = ARENA_NEW(scratch, uint32_t, count),
                     .groups = groups_new(scratch, count)};
    Neighbours targets = list_neighbours(scratch, graph, true);
    uint32_t *next = arena_copy(scratch, targets.first, count * sizeof *next);
    for (uint32_t node = 0; node < count; node++)
        search.numbers[node] = NONE;
    for (uint32_t node = 0; node < count; node++)
        if (node == 0 || search.sources.first[node] == search.sources.first[node + 1])
            search_from(&search, &targets, next, node);
    for (uint32_t node = 0; node < count; node++)
        if (search.numbers[node] == NONE)
            search_from(&search, &targets, next, node);
    return search;
}

/* The vertex that the link number `index` into vertex `id` comes from; NONE if it belongs to a later root. */
static uint32_t source_of(const Search *search, uint32_t id, uint32_t index)
{
    uint32_t source = search->numbers[search->sources.nodes[index]];
    return search->vertices[source].root == search->vertices[id].root ? source : NONE;
}

/* Among the vertex and its finished ancestors, the one with the lowest semidominator. */
static uint32_t best_above(Search *search, uint32_t id)
{
    Vertex *all = search->vertices;
    size_t depth = 0;
    for (uint32_t at = id; all[at].ancestor != NONE && all[all[at].ancestor].ancestor != NONE; at = all[at].ancestor)
        search->stack[depth++] = at;
    while (depth) {
        Vertex *vertex = &all[search->stack[--depth]], *above = &all[vertex->ancestor];
        if (all[above->best].semidominator < all[vertex->best].semidominator)
            vertex->best = above->best;
        vertex->ancestor = above->ancestor;
    }
    return all[id].best;
}

static void find_semidominator(Search *search, uint32_t id)
{
    Vertex *all = search->vertices, *vertex = &all[id];
    for (uint32_t i = search->sources.first[vertex->node]; i < search->sources.first[vertex->node + 1]; i++) {
        uint32_t source = source_of(search, id, i);
        uint32_t candidate = source == NONE ? NONE : all[best_above(search, source)].semidominator;
        if (candidate < vertex->semidominator)
            vertex->semidominator = candidate;
    }
    vertex->next_waiting = all[vertex->semidominator].first_waiting;
    all[vertex->semidominator].first_waiting = id;
    vertex->ancestor = vertex->parent;
}

static void set_dominators(Search *search)
{
    Vertex *all = search->vertices;
    for (uint32_t id = search->count; id--;) {
        uint32_t parent = all[id].parent;
        if (parent == id)
            continue;
        find_semidominator(search, id);
        for (uint32_t at = all[parent].first_waiting; at != NONE; at = all[at].next_waiting) {
            uint32_t best = best_above(search, at);
            all[at].dominator = all[best].semidominator < all[at].semidominator ? best : parent;
        }
        all[parent].first_waiting = NONE;
    }
    for (uint32_t id = 0; id < search->count; id++)
        if (all[id].dominator != all[id].semidominator)
            all[id].dominator = all[all[id].dominator].dominator;
}

typedef enum { TREE_OF_DOMINATORS, TREE_OF_LOOPS } Tree;

static uint32_t parent_in(const Search *search, Tree tree, uint32_t id)
{
    const Vertex *vertex = &search->vertices[id];
    return tree == TREE_OF_LOOPS ? vertex->head : vertex->root == id ? NONE : vertex->dominator;
}

/* In the tree of loops only heads take a place. The item after the last vertex's spans all the roots. */
static Extent *lay_out(const Search *search, Tree tree)
{
    Extent *extents = ARENA_NEW(search->scratch, Extent, search->count + 1);
    for (uint32_t id = search->count; id--;) {
        uint32_t parent = parent_in(search, tree, id);
        extents[id].used = tree == TREE_OF_DOMINATORS || search->vertices[id].is_head;
        extents[id].size += extents[id].used;
        extents[parent == NONE ? search->count : parent].size += extents[id].size;
    }
    for (uint32_t id = 0; id < search->count; id++) {
        uint32_t parent = parent_in(search, tree, id);
        Extent *around = &extents[parent == NONE ? search->count : parent];
        extents[id].start = around->start + around->used;
        around->used += extents[id].size;
    }
    return extents;
}

/* Walks back from the links that return to `head`, through what it dominates. */
static void gather_loop(Search *search, const Extent *dominated, uint32_t head)
{
    Vertex *all = search->vertices;
    search->stack[0] = head;
    for (size_t depth = 1; depth;) {
        uint32_t id = search->stack[--depth], node = all[id].node;
        for (uint32_t i = search->sources.first[node]; i < search->sources.first[node + 1]; i++) {
            uint32_t source = source_of(search, id, i);
            if (source == NONE || dominated[source].start - dominated[head].start >= dominated[head].size)
                continue;
            all[head].is_head = true;
            source = group_of(search->groups, source);
            if (source != head) {
                all[source].head = search->groups[source] = head;
                search->stack[depth++] = source;
            }
        }
    }
}

static LoopForest list_loops(Arena *arena, const Search *search)
{
    const Extent *nested = lay_out(search, TREE_OF_LOOPS);
    uint32_t count = nested[search->count].size;
    LoopForest forest = {ARENA_NEW(arena, Loop, count), count, ARENA_NEW(arena, uint32_t, search->count)};
    for (uint32_t id = 0; id < search->count; id++) {
        const Vertex *vertex = &search->vertices[id];
        uint32_t around = vertex->head == NONE ? NO_LOOP : nested[vertex->head].start, own = nested[id].start;
        forest.innermost[vertex->node] = vertex->is_head ? own : around;
        if (vertex->is_head)
            forest.loops[own] = (Loop){vertex->node, around, around == NO_LOOP ? 1 : forest.loops[around].depth + 1,
                                       own + nested[id].size};
    }
    return forest;
}

LoopForest find_loops(Arena *arena, const Digraph *graph)
{
    Arena scratch = {0};
    Search search = search_graph(&scratch, graph);
    set_dominators(&search);
    const Extent *dominated = lay_out(&search, TREE_OF_DOMINATORS);
    for (uint32_t id = search.count; id--;)
        if (search.vertices[id].node < graph->block_count)
            gather_loop(&search, dominated, id);
    LoopForest forest = list_loops(arena, &search);
    arena_free(&scratch);
    return forest;
}
