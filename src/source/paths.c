/* paths.c: `inlay cc -t paths`. A local variable adds up the number of the path, which then picks a counter.
 *
 * Each path is a site of the unit, and the first of a function's has the numbering as its facts. Flow is counted as
 * well, so that the other views stay exact when longjmp or exit leaves a path unfinished.
 *
 * Some blocks are paths of their own, which need no variable: those that can run in any order, and those that setjmp
 * returns to with no slot in which to set the variable anew. */
#include "graph/paths.h"
#include "source/unit.h"

#include <inttypes.h>

enum { GREATEST_LIMIT = 1 << 20 };

typedef struct {
    Unit *unit;
    Control *control;
    PathGraph graph;
    uint32_t *ways;                           /* for each link */
    uint32_t *first_arrivals, *next_arrivals; /* lists of the ways into each block, as indices plus 1 */
    bool *is_reentered, *is_alone;
    size_t first_site;
} Numbering;

static void find_lone_blocks(Numbering *numbering)
{
    Arena *arena = numbering->unit->arena;
    const Control *control = numbering->control;
    numbering->is_reentered = ARENA_NEW(arena, bool, control->blocks.count);
    numbering->is_alone = ARENA_NEW(arena, bool, control->blocks.count);
    numbering->first_arrivals = ARENA_NEW(arena, uint32_t, control->blocks.count);
    numbering->next_arrivals = ARENA_NEW(arena, uint32_t, control->ways.count);
    for (uint32_t id = 0; id < control->ways.count; id++) {
        const ControlWay *way = &control->ways.items[id];
        numbering->is_reentered[way->to] |= way->kind == WAY_REENTRY;
        numbering->next_arrivals[id] = numbering->first_arrivals[way->to];
        numbering->first_arrivals[way->to] = id + 1;
    }
    for (uint32_t id = 0; id < control->blocks.count; id++) {
        const ControlBlock *block = &control->blocks.items[id];
        numbering->is_alone[id] = block->is_unordered || (numbering->is_reentered[id] && block->slot == NO_SLOT);
    }
}

static void build_graph(Numbering *numbering, uint64_t address)
{
    Arena *arena = numbering->unit->arena;
    const Control *control = numbering->control;
    PathGraph *graph = &numbering->graph;
    float *block_frequencies, *frequencies = estimate_ways(arena, control, &block_frequencies);
    for (uint32_t id = 0; id < control->blocks.count; id++)
        VEC_PUSH(
            arena, graph->nodes,
            (PathNode){address + control->blocks.items[id].first_step, .is_start = !id || numbering->is_reentered[id]});
    numbering->ways = ARENA_NEW(arena, uint32_t, control->ways.count);
    for (uint32_t id = 0; id < control->ways.count; id++) {
        const ControlWay *way = &control->ways.items[id];
        if (way->kind == WAY_REENTRY)
            continue;
        numbering->ways[graph->links.count] = id;
        VEC_PUSH(arena, graph->links,
                 (PathLink){way->from, way->to, frequencies[id],
                            .is_cut = numbering->is_alone[way->from] || numbering->is_alone[way->to] ||
                                      numbering->is_reentered[way->to]});
    }
}

static void probe_way(Numbering *numbering, const ControlWay *way, const char *probe);

/* A block without a slot is part of an expression, and runs right after each of the ways into it. */
static void probe_block(Numbering *numbering, uint32_t block, const char *probe)
{
    Control *control = numbering->control;
    uint32_t slot = control->blocks.items[block].slot;
    if (slot != NO_SLOT) {
        add_probe(numbering->unit->arena, &control->slots.items[slot], probe);
        return;
    }
    for (uint32_t way = numbering->first_arrivals[block]; way; way = numbering->next_arrivals[way - 1])
        probe_way(numbering, &control->ways.items[way - 1], probe);
}

static void probe_way(Numbering *numbering, const ControlWay *way, const char *probe)
{
    if (way->slot != NO_SLOT)
        add_probe(numbering->unit->arena, &numbering->control->slots.items[way->slot], probe);
    else
        probe_block(numbering, way->from, probe);
}

static const char *start_probe(const Numbering *numbering, uint32_t block)
{
    return arena_printf(numbering->unit->arena, "__inlay_path = %" PRIu64,
                        numbering->graph.nodes.items[block].first_number);
}

static const char *end_probe(const Numbering *numbering, uint32_t block, uint64_t value)
{
    bool is_alone = numbering->is_alone[block];
    value += numbering->first_site + (is_alone ? numbering->graph.nodes.items[block].first_number : 0);
    return count_probe(numbering->unit, is_alone ? NULL : "__inlay_path",
                       arena_printf(numbering->unit->arena, "__inlay_first_path + %" PRIu64, value));
}

static void probe_link(Numbering *numbering, uint32_t id)
{
    const PathLink *link = &numbering->graph.links.items[id];
    const ControlWay *way = &numbering->control->ways.items[numbering->ways[id]];
    if (link->is_cut)
        probe_way(numbering, way, end_probe(numbering, link->from, link->value));
    else if (link->value)
        probe_way(numbering, way, arena_printf(numbering->unit->arena, "__inlay_path += %" PRIu64, link->value));
    if (link->is_cut && !numbering->is_alone[link->to] && !numbering->is_reentered[link->to])
        probe_way(numbering, way, start_probe(numbering, link->to));
}

static const char *count_paths(Unit *unit, UnitFunction *function)
{
    const char *obstacle = count_flow(unit, function);
    if (obstacle)
        return obstacle;
    Numbering numbering = {unit, &function->control, .first_site = unit->sites.count};
    PathGraph *graph = &numbering.graph;
    find_lone_blocks(&numbering);
    build_graph(&numbering, function->address);
    number_paths(unit->arena, graph, inlay_option_number("limit"));
    /* Blocks within an expression come after those that lead to them, so each slot gets its probes in order. */
    for (uint32_t id = 0; id < graph->nodes.count; id++) {
        const PathNode *node = &graph->nodes.items[id];
        if (numbering.is_reentered[id] && !numbering.is_alone[id])
            probe_block(&numbering, id, start_probe(&numbering, id));
        if (!node->link_count)
            probe_block(&numbering, id, end_probe(&numbering, id, 0));
        for (uint32_t link = node->first_link; link < node->first_link + node->link_count; link++)
            probe_link(&numbering, link);
    }
    put_code(&function->declarations, "unsigned long __inlay_path = 0;");
    put_code(&function->region_declarations, "unsigned long __inlay_path = 0;");
    for (uint64_t number = 0; number < graph->path_count; number++)
        VEC_PUSH(
            unit->arena, unit->sites,
            (MapSite){function->address, number ? (Slice){0} : encode_paths(unit->arena, graph, function->address)});
    return NULL;
}

static void define_paths(Unit *unit)
{
    put_code(&unit->prelude, "enum { __inlay_first_path = %u };\n", unit->counter_count);
    define_counters(unit);
}

static void check_limit(void)
{
    if (inlay_option_number("limit") > GREATEST_LIMIT)
        inlay_fail("limit=%s is too great, as each path has a counter; give at most 1M", inlay_option("limit"));
}

const SourceTool source_paths = {
    .definition = {.name = "paths",
                   .summary = "the same, and how often each path through a function is taken",
                   .options =
                       (const InlayOption[]){{"limit", "4096", "cut paths where more than this many would join"}, {0}},
                   .configure = check_limit},
    .instrument = count_paths,
    .finish = define_paths,
};
