/* calls.c: the counts show where direct calls went. A call to a stub is credited to the function that the stub is named
 * for, if just one function of that name ran in another module. The rest of the calls through pointers are unknown. */
#include "report/calls.h"
#include "report/views.h"

typedef struct {
    Arena *arena, scratch;
    const Report *report;
    CallEdges edges;
    Keys keys;
    Keys symbols;              /* of the functions that ran */
    VEC(FunctionId) by_symbol; /* NO_FUNCTION where several have it */
} CallGraph;

static CallEdge *find_edge(CallGraph *graph, FunctionId caller, InlayPlace site, FunctionId callee)
{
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

static bool is_stub(const MapRegion *region)
{
    const char *at = region ? strchr(region->name, '@') : NULL;
    return at && strcmp(at, "@plt") == 0;
}

static void index_symbols(CallGraph *graph, const FunctionList *functions)
{
    VEC_EACH (function, *functions) {
        const MapRegion *region = function->counts->region;
        if (!*region->name || is_stub(region))
            continue;
        uint32_t id = key_number(&graph->scratch, &graph->symbols, region->name, strcspn(region->name, "@"));
        if (id == graph->by_symbol.count)
            VEC_PUSH(&graph->scratch, graph->by_symbol, function_of_region(graph->report, function->map, region));
        else
            graph->by_symbol.items[id] = NO_FUNCTION;
    }
}

static FunctionId through_stub(const CallGraph *graph, FunctionId callee)
{
    const MapRegion *region = function_info(graph->report, callee).region;
    uint32_t id = is_stub(region) ? key_find(&graph->symbols, region->name, strcspn(region->name, "@")) : NO_KEY;
    return id < graph->by_symbol.count && graph->by_symbol.items[id] != NO_FUNCTION ? graph->by_symbol.items[id]
                                                                                    : callee;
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
        if (jumps_out && function_info(report, callee).place.address != block->target)
            continue;
        InlayPlace site = {module, instruction_address(&counts->graph, block, block->instructions - 1)};
        find_edge(graph, caller, site, through_stub(graph, callee))->count += count;
    }
}

CallEdges call_edges(Arena *arena, const Report *report)
{
    CallGraph graph = {.arena = arena, .report = report};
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
