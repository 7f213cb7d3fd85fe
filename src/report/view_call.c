/* view_call.c: the timeline: a row for each call, thread by thread, in the order in which the calls began. */
#include "report/filter.h"
#include "report/spell.h"
#include "report/views.h"

#include <stdlib.h>

static int compare_spans(const void *left, const void *right, void *spans)
{
    size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const ResultSpan *a = (const ResultSpan *)spans + i, *b = (const ResultSpan *)spans + j;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    return i < j ? -1 : 1;
}

static void spell_function(Buffer *out, const void *source, uint64_t index)
{
    const Report *report = source;
    const ResultSpan *span = &report->results.spans.items[index];
    put_indented(out, report->request->format->is_for_people ? span->depth : 0, label_at(report, span->function));
}

static bool add_calls(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Results *results = &report->results;
    Arena scratch = {0};
    VEC(size_t) order = {0};
    uint64_t origin = UINT64_MAX;
    for (size_t i = 0; i < results->spans.count; i++) {
        const ResultSpan *span = &results->spans.items[i];
        origin = span->start < origin ? span->start : origin;
        if (place_passes(report, span->function))
            VEC_PUSH(&scratch, order, i);
    }
    if (order.count)
        qsort_r(order.items, order.count, sizeof *order.items, compare_spans, results->spans.items);
    table->is_in_order = true;
    table->spell = spell_function;
    table->spell_source = report;
    VEC_EACH (index, order) {
        const ResultSpan *span = &results->spans.items[*index];
        const ProfileThread *thread = span->thread == NO_THREAD ? NULL : &report->profile.threads.items[span->thread];
        TABLE_ADD(table, {thread ? thread->number : NO_VALUE}, {thread ? thread->tid : NO_VALUE}, {span->depth},
                  {span->start - origin}, {span->duration}, {.text = module_path(report, span->function.module)},
                  {span->function.address}, {*index});
    }
    arena_free(&scratch);
    return true;
}

static const char *lacks_spans(const Report *report)
{
    return report->results.spans.count ? NULL : "it has no timeline; run with '-t trace'";
}

const View view_call = {
    .name = "call",
    .summary = "single calls, on a timeline",
    .columns = {{"thread", COLUMN_NUMBER},
                {"tid", COLUMN_NUMBER},
                {"depth", COLUMN_NUMBER},
                {"start", COLUMN_NUMBER},
                {"duration", COLUMN_SIZE},
                {"module", COLUMN_MODULE},
                {"address", COLUMN_ADDRESS},
                {"function", COLUMN_SPELLED}},
    .add_rows = add_calls,
    .obstacle = lacks_spans,
    .applies_filters = true,
};
