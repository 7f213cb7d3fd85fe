/* report.h: from profile files to a sorted table and the notes that go with it. */
#ifndef INLAY_REPORT_REPORT_H
#define INLAY_REPORT_REPORT_H

#include "report/views.h"

/* Ends with NULL. */
extern const View *const all_views[];

typedef struct {
    const View *view;
    char *const *paths;
    size_t path_count;
    bool one_thread; /* only the threads numbered `thread`, one in each file */
    uint32_t thread;
} ReportRequest;

typedef struct {
    Profile profile; /* its arena holds the rest */
    Counts counts;
    Table table;
    Notes notes;
    const char *origin; /* a line, safe to print, with the command and the processor */
} Report;

/* The report must be freed whether or not this works, and must not move until then. */
bool report_make(const ReportRequest *request, Report *report, Error *err);
void report_free(Report *report);

#endif
