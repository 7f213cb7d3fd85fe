/* results.c: everything is looked up by its key as it is added, so memory grows with the places and not the events. */
#include "profile/results.h"

static const char *copy_text(Results *results, const char *text)
{
    return arena_copy(results->arena, text, strlen(text) + 1);
}

uint32_t results_metric(Results *results, const char *name, InlayCombination combination)
{
    uint32_t id = key_number(results->arena, &results->metric_keys, name, strlen(name));
    if (id == results->metrics.count)
        VEC_PUSH(results->arena, results->metrics,
                 (Metric){.name = copy_text(results, name), .combination = combination});
    return id;
}

const Metric *results_find_metric(const Results *results, const char *name)
{
    uint32_t id = key_find(&results->metric_keys, name, strlen(name));
    return id == NO_KEY ? NULL : &results->metrics.items[id];
}

const ResultTable *results_find_table(const Results *results, const char *name)
{
    uint32_t id = key_find(&results->table_keys, name, strlen(name));
    return id == NO_KEY ? NULL : results->tables.items[id];
}

uint64_t metric_total(const Metric *metric)
{
    uint64_t total = 0;
    VEC_EACH (value, metric->at_points)
        total = combine_values(metric->combination, total, *value);
    return total;
}

static uint64_t pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

uint32_t results_point(Results *results, ResultPoint point)
{
    uint32_t id = key_number(results->arena, &results->point_keys,
                             KEY_OF(point.place.address, pair(point.place.module, point.thread)));
    if (id == results->points.count)
        VEC_PUSH(results->arena, results->points, point);
    return id;
}

uint32_t results_context(Results *results, ResultContext context)
{
    uint32_t id =
        key_number(results->arena, &results->context_keys,
                   KEY_OF(context.call.address, context.function.address,
                          pair(context.call.module, context.function.module), pair(context.caller, context.thread)));
    if (id == results->contexts.count)
        VEC_PUSH(results->arena, results->contexts, context);
    return id;
}

static void add_value(Arena *arena, Values *values, InlayCombination combination, size_t index, uint64_t value)
{
    if (!value)
        return;
    while (values->count <= index)
        VEC_PUSH(arena, *values, 0);
    values->items[index] = combine_values(combination, values->items[index], value);
}

void results_add_at_point(Results *results, uint32_t metric, uint32_t point, uint64_t value)
{
    Metric *to = &results->metrics.items[metric];
    add_value(results->arena, &to->at_points, to->combination, point, value);
}

void results_add_in_context(Results *results, uint32_t metric, uint32_t context, uint64_t value)
{
    Metric *to = &results->metrics.items[metric];
    add_value(results->arena, &to->in_contexts, to->combination, context, value);
}

void results_note(Results *results, const char *note)
{
    if (key_number(results->arena, &results->note_keys, note, strlen(note)) == results->notes.count)
        VEC_PUSH(results->arena, results->notes, copy_text(results, note));
}

static bool are_valid(const InlayColumn *columns, size_t count)
{
    size_t of_type[INLAY_COLUMN_PLACE + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        if ((unsigned)columns[i].type >= COUNT_OF(of_type))
            return false;
        of_type[columns[i].type]++;
    }
    return count && count <= MOST_RESULT_COLUMNS && of_type[INLAY_COLUMN_COST] <= 1 && of_type[INLAY_COLUMN_PLACE] <= 1;
}

static bool has_columns(const ResultTable *table, const InlayColumn *columns, size_t count)
{
    bool is_same = table->columns.count == count;
    for (size_t i = 0; i < count && is_same; i++)
        is_same = table->columns.items[i].type == columns[i].type &&
                  strcmp(table->columns.items[i].name, columns[i].name) == 0;
    return is_same;
}

ResultTable *results_table(Results *results, const char *name, const char *summary, const InlayColumn *columns,
                           size_t column_count)
{
    if (!are_valid(columns, column_count))
        return NULL;
    uint32_t id = key_number(results->arena, &results->table_keys, name, strlen(name));
    if (id < results->tables.count)
        return has_columns(results->tables.items[id], columns, column_count) ? results->tables.items[id] : NULL;
    ResultTable *table = ARENA_NEW(results->arena, ResultTable, 1);
    table->name = copy_text(results, name);
    table->summary = copy_text(results, summary);
    for (size_t i = 0; i < column_count; i++)
        VEC_PUSH(results->arena, table->columns, (InlayColumn){copy_text(results, columns[i].name), columns[i].type});
    VEC_PUSH(results->arena, results->tables, table);
    return table;
}

static bool is_figure(InlayColumnType type)
{
    return type == INLAY_COLUMN_COST || type == INLAY_COLUMN_COUNT || type == INLAY_COLUMN_PEAK;
}

static uint32_t row_number(Results *results, ResultTable *table, const InlayCell *cells)
{
    Buffer *key = &results->row_key;
    key->arena = results->arena;
    key->size = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        InlayColumnType type = table->columns.items[i].type;
        if (type == INLAY_COLUMN_TEXT) {
            put_string(key, cells[i].text ? cells[i].text : "");
        } else if (type == INLAY_COLUMN_PLACE) {
            put_uleb(key, cells[i].place.module);
            put_uleb(key, cells[i].place.address);
        } else if (!is_figure(type)) {
            put_uleb(key, cells[i].number);
        }
    }
    return key_number(results->arena, &table->rows, key->data, key->size);
}

void results_add_row(Results *results, ResultTable *table, const InlayCell *cells)
{
    size_t first = row_number(results, table, cells) * table->columns.count;
    bool is_new = first == table->cells.count;
    for (size_t i = 0; i < table->columns.count; i++) {
        InlayColumnType type = table->columns.items[i].type;
        if (is_new && type == INLAY_COLUMN_TEXT) {
            const char *text = cells[i].text ? copy_text(results, cells[i].text) : "";
            VEC_PUSH(results->arena, table->cells, (InlayCell){.text = text});
        } else if (is_new) {
            VEC_PUSH(results->arena, table->cells, cells[i]);
        } else if (is_figure(type)) {
            uint64_t *figure = &table->cells.items[first + i].number;
            *figure = combine_values(type == INLAY_COLUMN_PEAK ? INLAY_MAXIMUM : INLAY_SUM, *figure, cells[i].number);
        }
    }
}

void results_credit_functions(Results *results)
{
    for (uint32_t id = 0; id < results->metrics.count; id++) {
        Metric *metric = &results->metrics.items[id];
        metric->is_by_function = !metric->at_points.count && metric->in_contexts.count;
        for (size_t i = 0; metric->is_by_function && i < metric->in_contexts.count; i++) {
            const ResultContext *context = &results->contexts.items[i];
            results_add_at_point(results, id, results_point(results, (ResultPoint){context->function, context->thread}),
                                 metric->in_contexts.items[i]);
        }
    }
}
