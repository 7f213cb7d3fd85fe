/* data.h: the parts of the JSON that the page draws. page/profile.js defines their shapes.
 *
 * Each part has a limit, so that any profile makes a page that opens at once. What is left out, the page says. */
#ifndef INLAY_REPORT_HTML_DATA_H
#define INLAY_REPORT_HTML_DATA_H

#include "report/code/reader.h"
#include "report/export/costs.h"
#include "report/export/output.h"
#include "report/source/text.h"

typedef struct {
    const Report *report;
    Costs costs;
    CodeReader reader;
    Keys source_keys;
    VEC(SourceText) sources;              /* for each of those keys */
    size_t instruction_count, line_count; /* that the graphs and the excerpts have so far */
    json_t *omissions;
} PageData;

static inline json_t *json_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static inline json_t *json_figures(const Costs *costs, const uint64_t *figures)
{
    json_t *array = json_array();
    for (size_t i = 0; i < costs->measures.count; i++)
        json_array_append_new(array, json_count(figures[i]));
    return array;
}

static inline json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%llx", (unsigned long long)address);
}

/* Says so if only `shown` of some things are on the page. */
static inline void note_omission(PageData *data, const char *things, size_t shown, size_t count)
{
    Arena *arena = data->report->arena;
    if (shown < count)
        json_array_append_new(data->omissions, json_sprintf("%s: this page has the top %s of %s.", things,
                                                            grouped(arena, shown), grouped(arena, count)));
}

/* A null if flow was not counted in the function. */
json_t *flow_data(PageData *data, FunctionId id);
json_t *source_data(PageData *data, FunctionId id);
/* The tool's tables, and the code that ran unobserved. NULL is a failure. */
json_t *tables_data(PageData *data, Error *err);

#endif
