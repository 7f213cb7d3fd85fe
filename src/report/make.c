/* make.c: choose the view, fill its table, and explain whatever the table leaves out. */
#include "report/make.h"
#include "report/catalog.h"
#include "report/spell.h"
#include "report/views.h"

#define LINES_REMEDY "build with -g or install the debug package, then instrument and run again"

/* Fails if code ran and none of it has a line. */
static bool note_missing_lines(Report *report, const Counts *counts, Error *err)
{
    Arena *arena = &report->profile.arena;
    uint64_t unexplained = -report->table.total_cost;
    PathList paths = paths_that_ran(arena, counts);
    VEC_EACH (ran, paths) {
        const char *path = printable(arena, ran->first->map.path);
        if (!report->table.rows.count)
            return fail(err, "%s: no line information for the code that ran in %s; " LINES_REMEDY, ran->first->profile,
                        path);
        unexplained += ran->executed - ran->executed_without_lines;
        if (ran->executed_without_lines)
            VEC_PUSH(arena, *report->notes,
                     arena_printf(arena, "No line information for %s (instructions executed: %s)%s.", path,
                                  grouped(arena, ran->executed_without_lines),
                                  is_generated(&ran->first->map) ? "" : "; " LINES_REMEDY));
    }
    if (unexplained)
        VEC_PUSH(arena, *report->notes,
                 arena_printf(arena, "Instructions executed that belong to no line: %s.", grouped(arena, unexplained)));
    return true;
}

static bool add_notes(Report *report, const View *view, const Counts *counts, Error *err)
{
    Arena *arena = &report->profile.arena;
    if (view == &view_unobserved) {
        if (!report->table.rows.count)
            VEC_PUSH(arena, *report->notes, "Nothing ran unobserved in the instrumented modules.");
        return true;
    }
    const char *nothing_counted = explain_nothing_counted(arena, counts);
    if (nothing_counted)
        VEC_PUSH(arena, *report->notes, nothing_counted);
    if (view == &view_line && !note_missing_lines(report, counts, err))
        return false;
    if (report->table.columns && !report->table.rows.count && !nothing_counted)
        VEC_PUSH(arena, *report->notes, "No instructions were counted.");
    summarise_unobserved(arena, counts, report->notes);
    return true;
}

bool report_make(ReportRequest *request, Report *report, Error *err)
{
    const Format *format = request->format;
    const View *view = request->view_name ? find_view(request->view_name) : &view_function;
    if (!view)
        return fail(err, "unknown view '%s'", request->view_name);
    request->needs_lines = format->needs_lines || view->needs_lines || request->files.count || request->has_fail_under;
    if (!report_read(request, report, err))
        return false;
    report->view = format->needs_view ? view : NULL;
    if (report->view && !(view->print && format->is_for_people)) {
        if (!view->add_rows)
            return fail(err, "the view '%s' is only text; leave out --format", view->name);
        if (!report_table(report, view, &report->table, err))
            return false;
    }
    return add_notes(report, report->view, &report->counts, err);
}
