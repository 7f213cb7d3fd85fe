/* paths.c: one depth-first search. A link to a node that is still being searched closes a loop. When a node is left,
 * all that follows it has been counted, and its links get their values. */
#include "graph/paths.h"

typedef enum { UNSEEN, OPEN, DONE } Progress;

typedef struct {
    PathGraph *graph;
    uint64_t limit;
    uint8_t *progress;
    uint32_t *arrivals; /* for each node, its links that are not cut */
    uint32_t *next_links, *stack;
} Search;

static uint64_t paths_through(const PathGraph *graph, const PathLink *link)
{
    return link->is_cut ? 1 : graph->nodes.items[link->to].path_count;
}

static void leave_node(const Search *search, PathNode *node)
{
    PathGraph *graph = search->graph;
    PathLink *first = graph->links.items + node->first_link, *end = first + node->link_count, *hottest = first;
    for (PathLink *link = first; link < end; link++) {
        uint32_t arrivals = link->is_cut ? 0 : search->arrivals[link->to];
        link->is_cut |= arrivals > 1 && graph->nodes.items[link->to].path_count > search->limit / arrivals;
        hottest = link->frequency > hottest->frequency ? link : hottest;
    }
    node->path_count = node->link_count ? paths_through(graph, hottest) : 1;
    for (PathLink *link = first; link < end; link++) {
        link->value = link == hottest ? 0 : node->path_count;
        node->path_count += link == hottest ? 0 : paths_through(graph, link);
    }
}

static void search_from(const Search *search, uint32_t root)
{
    PathGraph *graph = search->graph;
    search->stack[0] = root;
    search->progress[root] = OPEN;
    for (size_t depth = 1; depth;) {
        uint32_t id = search->stack[depth - 1];
        PathNode *node = &graph->nodes.items[id];
        if (search->next_links[id] == node->link_count) {
            leave_node(search, node);
            search->progress[id] = DONE;
            depth--;
            continue;
        }
        PathLink *link = &graph->links.items[node->first_link + search->next_links[id]++];
        if (link->to == OUT_OF_GRAPH)
            continue;
        if (search->progress[link->to] == OPEN && !link->is_cut) {
            link->is_cut = true;
            search->arrivals[link->to]--;
        } else if (search->progress[link->to] == UNSEEN) {
            search->progress[link->to] = OPEN;
            search->stack[depth++] = link->to;
        }
    }
}

void number_paths(Arena *scratch, PathGraph *graph, uint64_t limit)
{
    size_t count = graph->nodes.count;
    Search search = {graph,
                     limit,
                     ARENA_NEW(scratch, uint8_t, count),
                     ARENA_NEW(scratch, uint32_t, count),
                     ARENA_NEW(scratch, uint32_t, count),
                     ARENA_NEW(scratch, uint32_t, count)};
    VEC_EACH (link, graph->links) {
        PathNode *node = &graph->nodes.items[link->from];
        if (!node->link_count++)
            node->first_link = (uint32_t)(link - graph->links.items);
        link->is_cut |= link->to == OUT_OF_GRAPH;
        if (!link->is_cut)
            search.arrivals[link->to]++;
    }
    for (uint32_t id = 0; id < count; id++)
        if (search.progress[id] == UNSEEN)
            search_from(&search, id);
    VEC_EACH (link, graph->links)
        if (link->is_cut && link->to != OUT_OF_GRAPH)
            graph->nodes.items[link->to].is_start = true;
    graph->path_count = 0;
    VEC_EACH (node, graph->nodes) {
        node->first_number = graph->path_count;
        graph->path_count += node->is_start ? node->path_count : 0;
    }
}

/* The last start whose first number is no greater. */
static uint32_t find_start(const PathGraph *graph, uint64_t number)
{
    size_t low = 0, high = graph->nodes.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(graph->nodes.items[middle].first_number <= number ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

bool find_path(Arena *arena, const PathGraph *graph, uint64_t number, Path *path)
{
    *path = (Path){.next = OUT_OF_GRAPH};
    if (number >= graph->path_count)
        return false;
    uint32_t id = find_start(graph, number);
    number -= graph->nodes.items[id].first_number;
    while (path->nodes.count < graph->nodes.count) {
        const PathNode *node = &graph->nodes.items[id];
        const PathLink *taken = NULL;
        VEC_PUSH(arena, path->nodes, id);
        for (uint32_t i = node->first_link; i < node->first_link + node->link_count; i++)
            if (graph->links.items[i].value <= number && (!taken || graph->links.items[i].value > taken->value))
                taken = &graph->links.items[i];
        if (!taken || taken->is_cut) {
            path->next = taken ? taken->to : OUT_OF_GRAPH;
            return number == (taken ? taken->value : 0);
        }
        number -= taken->value;
        id = taken->to;
    }
    return false;
}

Slice encode_paths(Arena *arena, const PathGraph *graph, uint64_t base)
{
    Buffer out = {.arena = arena};
    put_uleb(&out, graph->nodes.count);
    VEC_EACH (node, graph->nodes) {
        put_sleb(&out, (int64_t)(node->address - base));
        put_uleb(&out, node->is_start ? node->path_count : 0);
        put_uleb(&out, node->link_count);
        for (uint32_t i = node->first_link; i < node->first_link + node->link_count; i++) {
            const PathLink *link = &graph->links.items[i];
            put_uleb(&out, (uint32_t)(link->to + 1));
            put_uleb(&out, 2 * link->value + link->is_cut);
        }
        base = node->address;
    }
    return buffer_slice(&out);
}

bool decode_paths(Arena *arena, Slice bytes, uint64_t base, PathGraph *graph)
{
    *graph = (PathGraph){0};
    Reader in = reader_of(bytes);
    uint64_t count = get_uleb(&in);
    for (uint32_t id = 0; id < count && !in.failed; id++) {
        PathNode node = {.first_number = graph->path_count, .first_link = (uint32_t)graph->links.count};
        node.address = base += (uint64_t)get_sleb(&in);
        node.path_count = get_uleb(&in);
        node.is_start = node.path_count;
        graph->path_count += node.path_count;
        for (uint64_t links = get_uleb(&in); node.link_count < links && !in.failed; node.link_count++) {
            uint64_t end = get_uleb(&in), value = get_uleb(&in);
            in.failed |= end > count || (!end && value % 2 == 0);
            VEC_PUSH(arena, graph->links, (PathLink){id, (uint32_t)end - 1, .is_cut = value % 2, .value = value / 2});
        }
        VEC_PUSH(arena, graph->nodes, node);
    }
    return count && !in.failed && !reader_left(&in);
}
