/* view_stack.c: a row for each chain of functions, whichever threads and call sites it went through.
 *
 * The stacks of a recursion would together grow with the square of its depth. So a row holds only a number, its text is
 * made as it is written, and a very deep stack is shown by its two ends. `context` and `parent` link all the rows. */
#include "graph/forest.h"
#include "report/filter.h"
#include "report/inclusive.h"
#include "report/spell.h"
#include "report/views.h"

enum { DEEPEST_WHOLE_STACK = 1024, FRAMES_AT_EACH_END = 8 };

typedef struct {
    FunctionId function;
    uint32_t parent; /* an earlier node, or NO_CONTEXT */
    uint32_t depth;  /* from 0 */
    uint32_t stem;   /* the last node of its stack's first end */
} Node;

typedef struct {
    const Report *report;
    VEC(Node) nodes;
    uint32_t *node_of_context;
} Tree;

static Tree *grow_tree(Arena *arena, Arena *scratch, const Report *report)
{
    const Results *results = &report->results;
    const FunctionId *functions = functions_of_contexts(scratch, report);
    Tree *tree = ARENA_NEW(arena, Tree, 1);
    tree->report = report;
    tree->node_of_context = ARENA_NEW(arena, uint32_t, results->contexts.count);
    Keys keys = {0};
    for (size_t i = 0; i < results->contexts.count; i++) {
        uint32_t caller = results->contexts.items[i].caller;
        Node node = {functions[i], caller == NO_CONTEXT ? NO_CONTEXT : tree->node_of_context[caller], 0, 0};
        uint32_t id = tree->node_of_context[i] = key_number(scratch, &keys, KEY_OF(node.parent, node.function));
        if (id < tree->nodes.count)
            continue;
        node.depth = node.parent < id ? tree->nodes.items[node.parent].depth + 1 : 0;
        node.stem = node.depth < FRAMES_AT_EACH_END ? id : tree->nodes.items[node.parent].stem;
        VEC_PUSH(arena, tree->nodes, node);
    }
    return tree;
}

/* The last `count` frames of the node's stack. A semicolon in a name would look like one more frame. */
static void put_frames(Buffer *out, const Tree *tree, uint32_t id, size_t count)
{
    FunctionId functions[DEEPEST_WHOLE_STACK];
    for (size_t i = count; i--; id = tree->nodes.items[id].parent)
        functions[i] = tree->nodes.items[id].function;
    for (size_t i = 0; i < count; i++) {
        put_characters(out, i ? ";" : "");
        size_t start = out->size;
        put_characters(out, function_label(tree->report, functions[i]));
        for (uint8_t *at; (at = memchr(out->data + start, ';', out->size - start));)
            *at = ',';
    }
}

static void spell_stack(Buffer *out, const void *source, uint64_t id)
{
    const Tree *tree = source;
    const Node *node = &tree->nodes.items[id];
    if (node->depth < DEEPEST_WHOLE_STACK) {
        put_frames(out, tree, (uint32_t)id, node->depth + 1);
        return;
    }
    put_frames(out, tree, node->stem, FRAMES_AT_EACH_END);
    put_characters(out, ";[");
    put_decimal(out, node->depth + 1 - 2 * FRAMES_AT_EACH_END);
    put_characters(out, " more];");
    put_frames(out, tree, (uint32_t)id, FRAMES_AT_EACH_END);
}

static void spell_branch(Buffer *out, const void *source, uint64_t id)
{
    const Tree *tree = source;
    put_indented(out, tree->nodes.items[id].depth, function_label(tree->report, tree->nodes.items[id].function));
}

/* Before the rows are sorted, a row's index is its node's. */
static void add_values(Table *table, const Tree *tree, MetricColumn shown, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t *number = &table_cell(table, tree->node_of_context[i], shown.column)->number;
        *number = combine_values(shown.metric->combination, *number, values[i]);
    }
}

static void add_nodes(Table *table, Arena *scratch, const Tree *tree, bool has_links)
{
    const Results *results = &tree->report->results;
    MetricColumns own = {0};
    VEC_EACH (metric, results->metrics)
        if (metric->in_contexts.count)
            VEC_PUSH(scratch, own,
                     (MetricColumn){metric, table_use_column(table, metric->name, type_of_metric(metric))});
    MetricColumns inclusive = add_inclusive_columns(table, results);
    rank_by_inclusive(table, &inclusive);
    size_t links = table->column_count;
    static const char *const link_names[] = {"depth", "context", "parent"};
    for (size_t i = 0; has_links && i < COUNT_OF(link_names); i++)
        table_add_column(table, link_names[i], COLUMN_NUMBER);

    Cell *cells = ARENA_NEW(scratch, Cell, links + COUNT_OF(link_names));
    for (size_t id = 0; id < tree->nodes.count; id++) {
        const Node *node = &tree->nodes.items[id];
        cells[0].number = cells[links + 1].number = id;
        cells[links].number = node->depth;
        cells[links + 2].number = node->parent == NO_CONTEXT ? NO_VALUE : node->parent;
        table_add(table, cells);
    }
    VEC_EACH (shown, own)
        add_values(table, tree, *shown, shown->metric->in_contexts.items, shown->metric->in_contexts.count);
    VEC_EACH (shown, inclusive)
        add_values(table, tree, *shown, results_inclusive(scratch, results, shown->metric), results->contexts.count);
    if (inclusive.count)
        table_sort_by(table, inclusive.items[0].column);
}

/* Puts each of the first `count` rows below its parent. A parent costs no less, so it is among them, and earlier. */
static void arrange_as_tree(Table *table, Arena *scratch, const Tree *tree, size_t count)
{
    uint32_t *row_of_node = ARENA_NEW(scratch, uint32_t, tree->nodes.count);
    uint32_t *parents = ARENA_NEW(scratch, uint32_t, count);
    for (uint32_t row = 0; row < count; row++) {
        uint64_t id = table_row(table, row)->number;
        uint32_t parent = tree->nodes.items[id].parent;
        parents[row] = parent == NO_CONTEXT || !row_of_node[parent] ? NO_PARENT : row_of_node[parent] - 1;
        row_of_node[id] = row + 1;
    }
    const uint32_t *order = forest_walk(scratch, parents, count).order;
    const Row *rows = arena_copy(scratch, table->rows.items, count * sizeof *rows);
    for (size_t i = 0; i < count; i++)
        table->rows.items[i] = rows[order[i]];
}

static bool add_stacks(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const ReportRequest *request = report->request;
    Arena scratch = {0};
    const Tree *tree = grow_tree(table->arena, &scratch, report);
    bool is_tree = request->format->is_for_people && !request->sort_column && !has_filters(request);
    table->spell = is_tree ? spell_branch : spell_stack;
    table->spell_source = tree;
    table->is_in_order = true;
    add_nodes(table, &scratch, tree, !is_tree);
    bool *is_kept = ARENA_NEW(&scratch, bool, table->rows.count);
    for (size_t row = 0; row < table->rows.count; row++)
        is_kept[row] = function_passes(report, tree->nodes.items[table_row(table, row)->number].function);
    table_keep(table, is_kept);
    if (is_tree)
        arrange_as_tree(table, &scratch, tree, rows_shown(request, table));
    arena_free(&scratch);
    return true;
}

static const char *lacks_contexts(const Report *report)
{
    return report->results.contexts.count ? NULL : "it has no calling contexts; run with '-t calls'";
}

const View view_stack = {
    .name = "stack",
    .summary = "chains of calls, as a tree",
    .columns = {{"stack", COLUMN_SPELLED},
                {"calls", COLUMN_EMPTY},
                {"instructions", COLUMN_EMPTY},
                {"inclusive", COLUMN_EMPTY}},
    .add_rows = add_stacks,
    .obstacle = lacks_contexts,
    .applies_filters = true,
};
