/* dot.c: the call graph, for Graphviz, cut down to what a person can read.
 *
 * The costliest functions are drawn, each with the function that calls it most, so that they hang together. */
#include "base/sorted.h"
#include "report/export/costs.h"
#include "report/export/list.h"
#include "report/spell.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_NODES = 40, EDGES_PER_NODE = 2, LONGEST_NAME = 80 };

typedef struct {
    FILE *out;
    const Costs *costs;
    const Measure *measure;
    CallEdges calls;
    Ranking heaviest;           /* of the calls */
    const CallEdge **main_call; /* for each function, the heaviest from another; or NULL */
    bool *is_drawn;
    size_t node_count;
} Dot;

/* Within quotes, Graphviz still reads backslashes and HTML entities. */
static void write_label_line(const Dot *dot, const char *text)
{
    const char *safe = printable(dot->costs->report->arena, text), *at = safe;
    for (; *at && (at - safe < LONGEST_NAME || (*at & 0xc0) == 0x80); at++) {
        if (*at == '&')
            (void)fputs("&amp;", dot->out);
        else
            (void)fprintf(dot->out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    (void)fputs(*at ? "...\\n" : "\\n", dot->out);
}

static double share_of(const Dot *dot, uint64_t value)
{
    return dot->measure->total ? fmin(1, (double)value / (double)dot->measure->total) : 0;
}

static void write_cost_line(const Dot *dot, const char *kind, uint64_t value)
{
    (void)fprintf(dot->out, "%s%s", grouped(dot->costs->report->arena, value), kind);
    if (dot->measure->combination == INLAY_SUM && value <= dot->measure->total)
        (void)fprintf(dot->out, " (%.2f%%)", 100 * share_of(dot, value));
    (void)fputs("\\n", dot->out);
}

static void write_calls_line(const Dot *dot, uint64_t count)
{
    if (count)
        write_label_line(dot, quantity(dot->costs->report->arena, count, "call", "calls"));
}

static void draw_node(Dot *dot, FunctionId id)
{
    const Report *report = dot->costs->report;
    const FunctionCosts *function = &dot->costs->functions[id];
    if (dot->is_drawn[id])
        return;
    dot->is_drawn[id] = true;
    dot->node_count++;
    (void)fprintf(dot->out, "  f%" PRIu32 " [label=\"", id);
    write_label_line(dot, function_label(report, id));
    write_label_line(dot, basename(function_info(report, id).path));
    if (function->passes) {
        write_cost_line(dot, " self", function->self[0]);
        if (has_contexts(dot->measure))
            write_cost_line(dot, " inclusive", function->inclusive[0]);
        write_calls_line(dot, function->calls);
        (void)fprintf(dot->out, "\", fillcolor=\"0.06 %.2f 1\"];\n", 0.8 * sqrt(share_of(dot, function->self[0])));
    } else {
        (void)fputs("\", style=dashed];\n", dot->out);
    }
}

static void draw_nodes(Dot *dot, size_t most)
{
    const Costs *costs = dot->costs;
    Ranking order = {0};
    VEC_EACH (listed, costs->listed)
        VEC_PUSH(costs->report->arena, order,
                 has_contexts(dot->measure) ? ranked(costs->functions[listed->id].inclusive[0], listed->id) : *listed);
    VEC_SORT(order);
    for (size_t i = 0; i < order.count && dot->node_count < most; i++) {
        const CallEdge *call = dot->main_call[order.items[i].id];
        draw_node(dot, order.items[i].id);
        if (call && dot->node_count < most)
            draw_node(dot, call->caller);
    }
}

/* Gives how many calls between the drawn functions are left out. */
static size_t draw_edges(const Dot *dot, size_t most)
{
    size_t drawn = 0, left_out = 0;
    VEC_EACH (entry, dot->heaviest) {
        const CallEdge *call = &dot->calls.items[entry->id];
        if (!dot->is_drawn[call->caller] || !dot->is_drawn[call->callee])
            continue;
        if (call != dot->main_call[call->callee] && drawn++ >= most) {
            left_out++;
            continue;
        }
        (void)fprintf(dot->out, "  f%" PRIu32 " -> f%" PRIu32 " [label=\"", call->caller, call->callee);
        write_calls_line(dot, call->count);
        if (call->inclusive[0])
            write_cost_line(dot, "", call->inclusive[0]);
        double weight = (double)~entry->key / fmax(1, (double)~dot->heaviest.items[0].key);
        (void)fprintf(dot->out, "\", penwidth=%.1f];\n", 1 + 4 * sqrt(weight));
    }
    return left_out;
}

static void write_caption(const Dot *dot, size_t edges_left_out)
{
    Arena *arena = dot->costs->report->arena;
    size_t functions_left_out = 0;
    VEC_EACH (listed, dot->costs->listed)
        functions_left_out += !dot->is_drawn[listed->id];
    (void)fputs("  label=\"", dot->out);
    write_label_line(dot, command_line(arena, dot->costs->report->profile.runs.items[0].command));
    write_label_line(dot, arena_printf(arena, "%s %s in all", grouped(arena, dot->measure->total), dot->measure->name));
    if (!dot->costs->report->results.contexts.count)
        write_label_line(dot, "Direct calls only; for all calls and inclusive costs, run with -t calls");
    if (functions_left_out || edges_left_out)
        write_label_line(dot, arena_printf(arena, "Left out: %s, and %s between the rest; --top 0 draws all",
                                           quantity(arena, functions_left_out, "function", "functions"),
                                           quantity(arena, edges_left_out, "arrow", "arrows")));
    (void)fputs("\";\n", dot->out);
}

static bool write_dot(FILE *out, const Report *report, Error *err)
{
    Costs costs;
    if (!gather_costs(report, SOME_MEASURES, &costs, err))
        return false;
    Dot dot = {.out = out,
               .costs = &costs,
               .measure = costs.measures.items,
               .calls = calls_between_functions(&costs),
               .main_call = ARENA_NEW(report->arena, const CallEdge *, costs.function_count),
               .is_drawn = ARENA_NEW(report->arena, bool, costs.function_count)};
    dot.heaviest = rank_calls(&costs, &dot.calls);
    VEC_EACH (entry, dot.heaviest) {
        const CallEdge *call = &dot.calls.items[entry->id];
        if (!dot.main_call[call->callee] && call->caller != call->callee)
            dot.main_call[call->callee] = call;
    }
    size_t most = report->request->has_top ? report->request->top : DEFAULT_NODES;
    most = most ? most : UINT32_MAX;
    (void)fputs("digraph calls {\n"
                "  graph [fontname=Helvetica, labelloc=t, rankdir=LR];\n"
                "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"filled,rounded\"];\n"
                "  edge [fontname=Helvetica, fontsize=9, color=gray45];\n",
                out);
    draw_nodes(&dot, most);
    write_caption(&dot, draw_edges(&dot, EDGES_PER_NODE * most));
    (void)fputs("}\n", out);
    return true;
}

const Format format_dot = {.name = "dot", .summary = "the call graph, for Graphviz", .write = write_dot};
