/* diff.h: compare two profiles function by function, across a rebuild. */
#ifndef INLAY_REPORT_DIFF_DIFF_H
#define INLAY_REPORT_DIFF_DIFF_H

#include "report/report.h"

typedef enum { OLD, NEW, SIDES } Side;

/* Percentages are whole numbers of millionths, so that a change right at a limit is judged exactly. */
enum { PERCENT = 1000000 };

typedef struct {
    char *paths[SIDES];
    const char *tool_source; /* as in ReportRequest */
    Strings debug_dirs;
    Strings functions, modules; /* patterns */
    const char *metric;         /* NULL for the default */
    bool is_inclusive;
    bool allows_unobserved;
    bool has_limit;
    uint64_t limit;       /* on growth, in PERCENT */
    uint64_t least_share; /* of the total, in PERCENT: smaller functions are left out */
    size_t top;           /* how many rows to show besides those over the limit */
} DiffRequest;

typedef struct {
    const char *module, *function;
    const char *file; /* "" unless it tells this function from others of its name */
    uint64_t values[SIDES];
    bool ran[SIDES];
    bool is_over; /* it is held to the limit, and grew by more */
} DiffRow;

typedef struct {
    const DiffRequest *request;
    Arena arena;
    ReportRequest readings[SIDES];
    Report reports[SIDES];
    const char *metric;
    DiffRow total;
    VEC(DiffRow) rows; /* those over the limit, and then by the size of the change */
    size_t over_count; /* of the rows and the total */
    Notes notes;
} Diff;

/* The diff must be freed whether or not this works, and must not move until then. */
bool diff_make(const DiffRequest *request, Diff *diff, Error *err);
void diff_free(Diff *diff);

/* A sentence, safe to print, on whether the limit was kept; NULL without a limit. */
const char *diff_verdict(Arena *arena, const Diff *diff);

/* The caller checks the stream for errors. */
void diff_write_text(FILE *out, const Diff *diff);
void diff_write_markdown(FILE *out, const Diff *diff);
void diff_write_json(FILE *out, const Diff *diff);

static inline uint64_t diff_distance(const DiffRow *row)
{
    return row->values[NEW] > row->values[OLD] ? row->values[NEW] - row->values[OLD]
                                               : row->values[OLD] - row->values[NEW];
}

#endif
