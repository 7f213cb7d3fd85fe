/* results_sum.c: add one file's results to others, under new numbers for its modules and threads. */
#include "profile/results.h"

typedef struct {
    Results *sum;
    const Results *part;
    const Renumbering *numbers;
    Arena scratch;
    uint32_t *points, *contexts; /* the index in the sum of each of the part's, or NO_KEY */
} Addition;

static InlayPlace renumbered(const Renumbering *numbers, InlayPlace place)
{
    if (place.module != GENERATED_MODULE)
        place.module = place.module < numbers->module_count ? numbers->modules[place.module] : INLAY_NOWHERE;
    return place;
}

/* False if what belongs to it is left out. */
static bool renumber_thread(const Renumbering *numbers, uint32_t *thread)
{
    if (*thread == NO_THREAD)
        return !numbers->drops_threadless;
    *thread = *thread < numbers->thread_count ? numbers->threads[*thread] : NO_THREAD;
    return *thread != NO_THREAD;
}

static void add_points(Addition *add)
{
    add->points = ARENA_NEW(&add->scratch, uint32_t, add->part->points.count);
    for (size_t i = 0; i < add->part->points.count; i++) {
        ResultPoint point = add->part->points.items[i];
        point.place = renumbered(add->numbers, point.place);
        add->points[i] = renumber_thread(add->numbers, &point.thread) ? results_point(add->sum, point) : NO_KEY;
    }
}

static void add_contexts(Addition *add)
{
    add->contexts = ARENA_NEW(&add->scratch, uint32_t, add->part->contexts.count);
    for (size_t i = 0; i < add->part->contexts.count; i++) {
        ResultContext context = add->part->contexts.items[i];
        context.call = renumbered(add->numbers, context.call);
        context.function = renumbered(add->numbers, context.function);
        context.caller = context.caller == NO_CONTEXT ? NO_CONTEXT : add->contexts[context.caller];
        add->contexts[i] = renumber_thread(add->numbers, &context.thread) ? results_context(add->sum, context) : NO_KEY;
    }
}

static bool add_metric(const Addition *add, const Metric *metric)
{
    uint32_t id = results_metric(add->sum, metric->name, metric->combination);
    for (size_t i = 0; i < metric->at_points.count && !metric->is_by_function; i++)
        if (add->points[i] != NO_KEY)
            results_add_at_point(add->sum, id, add->points[i], metric->at_points.items[i]);
    for (size_t i = 0; i < metric->in_contexts.count; i++)
        if (add->contexts[i] != NO_KEY)
            results_add_in_context(add->sum, id, add->contexts[i], metric->in_contexts.items[i]);
    return add->sum->metrics.items[id].combination == metric->combination;
}

static void add_spans(const Addition *add)
{
    VEC_EACH (old, add->part->spans) {
        ResultSpan span = *old;
        span.function = renumbered(add->numbers, span.function);
        if (renumber_thread(add->numbers, &span.thread))
            VEC_PUSH(add->sum->arena, add->sum->spans, span);
    }
}

static bool add_table(Addition *add, const ResultTable *old)
{
    size_t width = old->columns.count;
    ResultTable *table = results_table(add->sum, old->name, old->summary, old->columns.items, width);
    InlayCell *cells = ARENA_NEW(&add->scratch, InlayCell, width);
    for (size_t row = 0; table && row < old->rows.count; row++) {
        for (size_t i = 0; i < width; i++) {
            cells[i] = old->cells.items[row * width + i];
            if (old->columns.items[i].type == INLAY_COLUMN_PLACE)
                cells[i].place = renumbered(add->numbers, cells[i].place);
        }
        results_add_row(add->sum, table, cells);
    }
    return table;
}

bool results_add(Results *sum, const Results *part, const Renumbering *numbers)
{
    Addition add = {.sum = sum, .part = part, .numbers = numbers};
    add_points(&add);
    add_contexts(&add);
    add_spans(&add);
    bool agree = true;
    VEC_EACH (metric, part->metrics)
        agree &= add_metric(&add, metric);
    VEC_EACH (table, part->tables)
        agree &= add_table(&add, *table);
    VEC_EACH (note, part->notes)
        results_note(sum, *note);
    arena_free(&add.scratch);
    return agree;
}
