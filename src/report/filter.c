#include "report/filter.h"

#include <fnmatch.h>

bool has_filters(const ReportRequest *request)
{
    return request->functions.count || request->modules.count || request->files.count;
}

/* Names such as operator[] and [generated] are also taken as they are. */
static bool matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

static bool matches_name(const char *pattern, const char *name)
{
    bool found = matches(pattern, name);
    Arena scratch = {0};
    for (const char *end = strchr(name, '('); end && !found; end = strchr(end + 1, '('))
        found = end > name && matches(pattern, arena_printf(&scratch, "%.*s", (int)(end - name), name));
    arena_free(&scratch);
    return found;
}

static bool matches_path(const char *pattern, const char *path)
{
    bool found = matches(pattern, path);
    for (const char *slash = strchr(path, '/'); slash && !found; slash = strchr(slash + 1, '/'))
        found = matches(pattern, slash + 1);
    return found;
}

static bool passes(const Strings *patterns, bool (*is_match)(const char *pattern, const char *text), const char *text)
{
    VEC_EACH (pattern, *patterns)
        if (text && is_match(*pattern, text))
            return true;
    return !patterns->count;
}

bool name_passes(const Strings *patterns, const char *name)
{
    return passes(patterns, matches_name, name);
}

bool path_passes(const Strings *patterns, const char *path)
{
    return passes(patterns, matches_path, path);
}

bool function_passes_by_name(const Report *report, FunctionId id)
{
    const ReportRequest *request = report->request;
    FunctionInfo info = function_info(report, id);
    return path_passes(&request->modules, info.path) &&
           (!request->functions.count || name_passes(&request->functions, function_label(report, id)) ||
            (info.region && *info.region->name && name_passes(&request->functions, info.region->name)));
}

bool file_passes(const Report *report, InlayPlace place)
{
    return !report->request->files.count || path_passes(&report->request->files, line_at(report, place).file);
}

bool function_passes(const Report *report, FunctionId id)
{
    return function_passes_by_name(report, id) && file_passes(report, function_info(report, id).place);
}

bool place_passes(const Report *report, InlayPlace place)
{
    return !has_filters(report->request) ||
           (function_passes_by_name(report, function_at(report, place)) && file_passes(report, place));
}

typedef struct {
    const char *column;
    const Strings *patterns;
    bool (*passes)(const Strings *patterns, const char *text);
} ColumnFilter;

enum { FILTER_COUNT = 3 };

static ColumnFilter column_filter(const ReportRequest *request, size_t index)
{
    const ColumnFilter filters[FILTER_COUNT] = {{"function", &request->functions, name_passes},
                                                {"module", &request->modules, path_passes},
                                                {"file", &request->files, path_passes}};
    return filters[index];
}

static bool has_text_column(const Table *table, size_t column)
{
    return column < table->column_count && holds_text(&table->columns[column]);
}

void filter_rows(Table *table, const ReportRequest *request)
{
    Buffer scratch = {.arena = table->arena};
    bool *is_kept = ARENA_NEW(table->arena, bool, table->rows.count);
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        ColumnFilter filter = column_filter(request, i);
        size_t column = table_find_column(table, filter.column);
        if (!has_text_column(table, column))
            continue;
        for (size_t row = 0; row < table->rows.count; row++)
            is_kept[row] =
                filter.passes(filter.patterns, cell_text(table, column, table_row(table, row)[column], &scratch));
        table_keep(table, is_kept);
    }
}

const char *filter_without_column(const Table *table, const ReportRequest *request)
{
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        ColumnFilter filter = column_filter(request, i);
        if (filter.patterns->count && !has_text_column(table, table_find_column(table, filter.column)))
            return filter.column;
    }
    return NULL;
}
