/* annotations.h: what there is to say beside each line of source. */
#ifndef INLAY_REPORT_SOURCE_ANNOTATIONS_H
#define INLAY_REPORT_SOURCE_ANNOTATIONS_H

#include "report/source/branches.h"

typedef enum {
    REMARK_CALL,   /* `symbol` was inlined at this line */
    REMARK_ORIGIN, /* this line was inlined into `symbol`, at `file` and `line` */
} RemarkKind;

typedef struct {
    uint64_t key; /* from line_key */
    uint64_t executed;
    RemarkKind kind;
    const char *symbol, *file;
    uint32_t line;
} Remark;

/* The lines from `first` to `last`, both from line_key. */
typedef struct {
    uint64_t first, last;
} LineRange;

typedef VEC(LineRange) LineRanges;

typedef struct {
    uint64_t key; /* from line_key */
    uint64_t value;
} LineValue;

/* Of the code that passes the filters. */
typedef struct {
    SourceFiles files;
    VEC(Remark) remarks;   /* by key, and then costliest first */
    Ways ways;             /* by key; only with --file or --function */
    LineRanges functions;  /* what each one spans in its own file; only with --function */
    const Metric *metric;  /* the tool's first that is known by line, or the one that --sort names; or NULL */
    VEC(LineValue) values; /* of that, by key */
} Annotations;

/* The symbols last until the finder is closed. */
Annotations gather_annotations(const Report *report, Finder *finder);

static inline bool wants_all_lines(const ReportRequest *request)
{
    return request->files.count || request->functions.count;
}

#endif
