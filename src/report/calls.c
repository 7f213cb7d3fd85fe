/* calls.c: the counts show where direct calls went. A call to a stub is credited to the function that the stub is named
 * for, if just one of that name was entered as often as the stubs were. That rules out the resolver of an indirect
 * function, which has the name and runs once. The rest of the calls through pointers are unknown. */
#include "report/calls.h"
#include "profile/places.h"
#include "report/views.h"

/* The functions of one name that ran. */
typedef struct {
    FunctionId busiest;
    uint64_t most_entries, next_most_entries, stub_entries;
} Namesakes;

typedef struct {
    Arena *arena, scratch;
    const Report *report;
    bool tells_sites_apart;
    CallEdges edges;
    Keys keys;
    Keys symbols;
    VEC(Namesakes) by_symbol;
} CallGraph;

static CallEdge *find_edge(CallGraph *graph, FunctionId caller, InlayPlace site, FunctionId callee)
{
    if (!graph->tells_sites_apart)
        site = (InlayPlace){.module = INLAY_NOWHERE};
    uint32_t id = key_number(&graph->scratch, &graph->keys, KEY_OF(caller, callee, site.module, site.address));
    if (id == graph->edges.count)
        VEC_PUSH(graph->arena, graph->edges, (CallEdge){.caller = caller, .callee = callee, .site = site});
    return &graph->edges.items[id];
}

static void add_context_edges(CallGraph *graph)
{
    const Results *results = &graph->report->results;
    const FunctionId *functions = functions_of_contexts(&graph->scratch, graph->report);
    const bool *is_outermost = results_outermost(&graph->scratch, results, functions, function_count(graph->report));
    const Metric *calls = results_find_metric(results, "calls");
    uint64_t **inclusive = ARENA_NEW(&graph->scratch, uint64_t *, results->metrics.count);
    for (size_t i = 0; i < results->metrics.count; i++)
        inclusive[i] = results_inclusive(&graph->scratch, results, &results->metrics.items[i]);
    for (size_t id = 0; id < results->contexts.count; id++) {
        const ResultContext *context = &results->contexts.items[id];
        FunctionId caller = context->caller == NO_CONTEXT ? NO_FUNCTION : functions[context->caller];
        CallEdge *edge = find_edge(graph, caller, context->call, functions[id]);
        edge->count += calls ? value_of(&calls->in_contexts, id) : 0;
        if (!edge->inclusive)
            edge->inclusive = ARENA_NEW(graph->arena, uint64_t, results->metrics.count);
        for (size_t i = 0; i < results->metrics.count && is_outermost[id]; i++)
            edge->inclusive[i] =
                combine_values(results->metrics.items[i].combination, edge->inclusive[i], inclusive[i][id]);
    }
}

bool is_stub(const MapRegion *region)
{
    const char *at = region ? strchr(region->name, '@') : NULL;
    return at && strcmp(at, "@plt") == 0;
}

static void index_symbols(CallGraph *graph, const FunctionList *functions)
{
    VEC_EACH (function, *functions) {
        const MapRegion *region = function->counts->region;
        uint32_t id = key_number(&graph->scratch, &graph->symbols, region->name, strcspn(region->name, "@"));
        if (id >= graph->by_symbol.count)
            VEC_PUSH(&graph->scratch, graph->by_symbol, (Namesakes){0});
        Namesakes *named = &graph->by_symbol.items[id];
        uint64_t entries = counts_calls(function->counts);
        if (is_stub(region)) {
            named->stub_entries += entries;
        } else if (entries > named->most_entries) {
            *named = (Namesakes){function_of_region(graph->report, function->map, region), entries, named->most_entries,
                                 named->stub_entries};
        } else if (entries > named->next_most_entries) {
            named->next_most_entries = entries;
        }
    }
}

static FunctionId through_stub(const CallGraph *graph, FunctionId callee)
{
    const MapRegion *region = function_info(graph->report, callee).region;
    uint32_t id = is_stub(region) ? key_find(&graph->symbols, region->name, strcspn(region->name, "@")) : NO_KEY;
    if (id >= graph->by_symbol.count)
        return callee;
    const Namesakes *named = &graph->by_symbol.items[id];
    bool is_certain = named->next_most_entries < named->stub_entries && named->stub_entries <= named->most_entries;
    return is_certain ? named->busiest : callee;
}

static void add_counted_edges(CallGraph *graph, const Function *function)
{
    const Report *report = graph->report;
    const RegionCounts *counts = function->counts;
    FunctionId caller = function_of_region(report, function->map, counts->region);
    uint32_t module = function_info(report, caller).place.module;
    for (size_t id = 0; id < counts->graph.blocks.count && !is_stub(counts->region); id++) {
        const GraphBlock *block = &counts->graph.blocks.items[id];
        bool jumps_out = (block->ending == END_JUMP || block->ending == END_BRANCH) && block->taken == NO_BLOCK;
        uint64_t count = counts->flow.edges[id][jumps_out ? EDGE_TAKEN : EDGE_LEAVE];
        if (!count || !(jumps_out || block->ending == END_CALL))
            continue;
        FunctionId callee = function_at(report, (InlayPlace){module, block->target});
        /* A jump into the middle of a function is the way back from a part that the compiler split off. */
        const RegionCounts *of_callee = jumps_out ? function_counts(report, callee) : NULL;
        if (jumps_out && function_info(report, callee).place.address != block->target &&
            !(of_callee && counts_second_entry(of_callee) == block->target))
            continue;
        InlayPlace site = {module, instruction_address(&counts->graph, block, block->instructions - 1)};
        find_edge(graph, caller, site, through_stub(graph, callee))->count += count;
    }
}

static CallEdges find_edges(CallGraph graph)
{
    const Report *report = graph.report;
    if (report->results.contexts.count) {
        add_context_edges(&graph);
    } else {
        FunctionList functions = functions_that_ran(&graph.scratch, &report->counts);
        index_symbols(&graph, &functions);
        VEC_EACH (function, functions)
            add_counted_edges(&graph, function);
    }
    arena_free(&graph.scratch);
    return graph.edges;
}

CallEdges call_edges(Arena *arena, const Report *report)
{
    return find_edges((CallGraph){.arena = arena, .report = report, .tells_sites_apart = true});
}

CallEdges calls_by_pair(Arena *arena, const Report *report)
{
    return find_edges((CallGraph){.arena = arena, .report = report});
}
