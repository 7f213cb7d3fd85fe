/* make.c: choose the view, fill its table, and explain whatever the table leaves out. */
#include "report/make.h"
#include "report/catalog.h"
#include "report/filter.h"
#include "report/spell.h"
#include "report/views.h"

static const char *with_item(Arena *arena, const char *list, const char *item)
{
    return arena_printf(arena, "%s%s%s", list, *list ? ", " : "", printable(arena, item));
}

static const char *obstacle_to(const View *view, const Report *report)
{
    return view->obstacle ? view->obstacle(report) : NULL;
}

static const char *list_views(const Report *report)
{
    const char *list = "";
    VEC_EACH (table, report->results.tables)
        list = with_item(report->arena, list, (*table)->name);
    const View *view;
    for (size_t i = 0; (view = view_number(i)); i++)
        if (!obstacle_to(view, report) && !results_find_table(&report->results, view->name))
            list = with_item(report->arena, list, view->name);
    return list;
}

static const char *default_view(const Results *results)
{
    if (results->tables.count)
        return results->tables.items[0]->name;
    return results->spans.count && !results->metrics.count ? view_call.name : view_function.name;
}

/* A tool's table hides a standard view of the same name. */
static bool choose_view(Report *report, Error *err)
{
    const ReportRequest *request = report->request;
    const char *name = request->view_name ? request->view_name : default_view(&report->results);
    const ResultTable *table = results_find_table(&report->results, name);
    report->view = table ? view_of_table(report->arena, table) : find_view(name);
    report->is_wrong_usage = !report->view;
    if (!report->view)
        return fail(err, "unknown view '%s'; those of %s are %s", name, request->paths[0], list_views(report));
    const char *obstacle = obstacle_to(report->view, report);
    return !obstacle || fail(err, "%s: cannot be shown by %s: %s", request->paths[0], name, obstacle);
}

static bool lacks_view_and_profile(Report *report, Error *err)
{
    report->is_wrong_usage = true;
    return fail(err, "'%s' is no standard view, and there is no profile to define it: %s", report->request->view_name,
                arena_printf(report->arena, "%s", err->message));
}

static bool check_options(const Report *report, Error *err)
{
    const Table *table = &report->table;
    const char *view = printable(report->arena, report->view->name), *sort_column = report->request->sort_column;
    const char *unmet = report->view->applies_filters ? NULL : filter_without_column(table, report->request);
    if (unmet)
        return fail(err, "--%s does not apply to the view '%s'; choose another with --by", unmet, view);
    if (!sort_column || table_find_column(table, sort_column) < table->column_count)
        return true;
    const char *columns = "";
    for (size_t i = 0; i < table->column_count; i++)
        columns = with_item(report->arena, columns, table->columns[i].name);
    return fail(err, "unknown column '%s'; those of the view '%s' are %s", sort_column, view, columns);
}

static bool fill_table(Report *report, Error *err)
{
    const View *view = report->view;
    const ReportRequest *request = report->request;
    if (view->print && request->format->is_for_people)
        return true;
    report->is_wrong_usage = !view->add_rows;
    if (!view->add_rows)
        return fail(err, "the view '%s' is only text; leave out --format", view->name);
    if (!report_table(report, view, &report->table, err))
        return false;
    report->is_wrong_usage = !check_options(report, err);
    if (!report->is_wrong_usage && request->sort_column)
        table_sort_by(&report->table, table_find_column(&report->table, request->sort_column));
    report->table.width = request->width;
    return !report->is_wrong_usage;
}

/* Why there is nothing to show, or NULL. */
static const char *explain_emptiness(const Report *report)
{
    bool has_no_rows = report->table.columns && !report->table.rows.count;
    const char *nothing_counted = explain_nothing_counted(report->arena, &report->counts);
    if (nothing_counted && results_are_empty(&report->results))
        return is_users_tool(profile_tool(&report->profile)) ? "The tool has added nothing to the reports."
                                                             : nothing_counted;
    if (!has_no_rows)
        return NULL;
    if (has_filters(report->request))
        return "Nothing in this view matches the filters.";
    if (nothing_counted)
        return "The tool has nothing for this view; try another with --by, or run with '-t count'.";
    VEC_EACH (module, report->counts.modules)
        if (module->executed)
            return "This view has no rows.";
    return "No instructions were counted.";
}

static void add_notes(const Report *report)
{
    if (report->view == &view_unobserved) {
        if (!report->table.rows.count && !has_filters(report->request))
            report_note(report, "Nothing ran unobserved in the instrumented modules.");
        return;
    }
    VEC_EACH (note, report->results.notes)
        report_note(report, "%s", *note);
    const char *emptiness = explain_emptiness(report);
    if (emptiness)
        VEC_PUSH(report->arena, *report->notes, emptiness);
    summarise_unobserved(report->arena, &report->counts, report->notes);
}

bool report_make(ReportRequest *request, Report *report, Error *err)
{
    const Format *format = request->format;
    const View *named = request->view_name ? find_view(request->view_name) : NULL;
    request->needs_lines =
        format->needs_lines || (named && named->needs_lines) || request->files.count || request->has_fail_under;
    if (!report_read(request, report, err))
        return request->view_name && !named && !report->profile.files.count ? lacks_view_and_profile(report, err)
                                                                            : false;
    if (format->needs_view && !request->view_name && !view_path.obstacle(report)) { /* it needs the lines */
        report_free(report);
        request->view_name = view_path.name;
        return report_make(request, report, err);
    }
    if (format->needs_view && !(choose_view(report, err) && fill_table(report, err)))
        return false;
    add_notes(report);
    return true;
}
