/* formats.c: the formats that write a view's table. */
#include "report/catalog.h"

static bool write_as_text(FILE *out, const Report *report, Error *err)
{
    if (!report->view->print)
        write_text(out, &report->table, rows_shown(report->request, &report->table));
    else if (!report->view->print(out, report, err))
        return false;
    (void)fprintf(out, "%s%s\n", report->view->print || report->table.rows.count ? "\n" : "", report->origin);
    VEC_EACH (note, *report->notes)
        (void)fprintf(out, "%s\n", *note);
    return true;
}

static bool write_as_csv(FILE *out, const Report *report, __attribute__((unused)) Error *err)
{
    write_csv(out, &report->table, rows_shown(report->request, &report->table));
    return true;
}

static bool write_as_json(FILE *out, const Report *report, __attribute__((unused)) Error *err)
{
    write_json(out, &report->table, rows_shown(report->request, &report->table));
    return true;
}

const Format format_text = {"text", "a table for people", write_as_text, .needs_view = true, .is_for_people = true};
const Format format_csv = {"csv", "a table for spreadsheets", write_as_csv, .needs_view = true};
const Format format_json = {"json", "an array with an object for each row", write_as_json, .needs_view = true};
