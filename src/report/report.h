/* report.h: from profile files to counts, results, a sorted table and the notes that go with it. */
#ifndef INLAY_REPORT_REPORT_H
#define INLAY_REPORT_REPORT_H

#include "profile/counts.h"
#include "profile/results.h"
#include "report/table.h"

typedef struct Report Report;

/* A way to look at a profile: its columns and a function that adds the rows. */
typedef struct {
    const char *name, *summary;
    Column columns[MOST_COLUMNS + 1];
    /* The table is empty and has the columns above. A view whose columns depend on the profile makes another. */
    bool (*add_rows)(Table *table, const Report *report, Error *err);
    /* If there is one, the text format calls this and makes no table. Without `add_rows`, the view is only text. */
    bool (*print)(FILE *out, const Report *report, Error *err);
    /* If there is one, it gives the reason why this profile cannot have the view, or NULL if it can. */
    const char *(*obstacle)(const Report *report);
    bool needs_lines;
    /* It applies the filters, with report/filter.h. Else they drop rows by the columns function, module and file. */
    bool applies_filters;
} View;

typedef struct {
    const char *name, *summary;
    /* The caller checks the stream for errors. */
    bool (*write)(FILE *out, const Report *report, Error *err);
    bool needs_view; /* it writes the report's table */
    bool needs_lines;
    bool is_for_people; /* it shows only the top rows unless asked, and has the notes in it */
} Format;

typedef VEC(const char *) Strings;

typedef struct {
    char *const *paths;
    size_t path_count;
    const char *tool_source; /* of a user's tool that a rewritten program's profile needs, or NULL */
    bool one_thread;         /* only the threads numbered `thread`, one in each file */
    uint32_t thread;
    bool needs_lines;
    Strings debug_dirs, source_dirs;
    Strings functions, modules, files; /* patterns; report/filter.h applies them */

    const char *view_name; /* NULL for the profile's default view */
    const Format *format;
    const char *sort_column; /* or NULL */
    bool has_top;
    uint32_t top;   /* 0 for all rows */
    uint32_t width; /* of the terminal, or 0 */
    bool has_fail_under;
    double fail_under; /* a percentage */
} ReportRequest;

/* Sentences, safe to print, that go with a table. */
typedef Strings Notes;

/* Views and formats get it as const. What it points to they may add to. */
struct Report {
    const ReportRequest *request;
    Arena *arena; /* the profile's; it holds the rest */
    Profile profile;
    Counts counts;
    Results results;                 /* of all the files; empty if the tool only counts flow */
    struct FunctionIndex *functions; /* for report/names.h */
    Notes *notes;
    const char *origin; /* a line, safe to print, with the command and the processor */

    const View *view; /* NULL if the format needs none */
    Table table;
    bool is_wrong_usage; /* why report_make failed */
};

/* Opens the profiles, adds symbols and lines, solves the counts and gathers the results. It reads the request up to
 * `files`. The report must be freed whether or not this works, and neither may move until then. */
bool report_read(const ReportRequest *request, Report *report, Error *err);
void report_free(Report *report);

/* The view's rows, filtered and sorted. */
bool report_table(const Report *report, const View *view, Table *table, Error *err);

enum { DEFAULT_TEXT_ROWS = 30 };

/* How many of the table's rows the request asks for. */
size_t rows_shown(const ReportRequest *request, const Table *table);

/* Adds a sentence, which is made safe to print. */
void report_note(const Report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether the tool counted flow in any module. */
bool report_has_flow(const Report *report);

#endif
