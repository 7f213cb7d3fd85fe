/* measure.h: one profile's values of the metric that is being compared. */
#ifndef INLAY_REPORT_DIFF_MEASURE_H
#define INLAY_REPORT_DIFF_MEASURE_H

#include "report/names.h"

typedef struct {
    const Report *report;
    const Metric *metric; /* NULL if the values come from the counts of flow */
    InlayCombination combination;
    Values self;          /* for each function */
    FunctionId *contexts; /* for each context, its function */
} Measure;

/* Instructions, if the profile has them; else the tool's first metric. */
const char *default_metric(const Report *report);

/* Also gives every function that ran a FunctionId. */
bool measure_take(Arena *arena, const Report *report, const char *metric, bool is_inclusive, Measure *out, Error *err);

/* `groups` has a number below `group_count` for each function. Gives each group's value, with all that it called. */
uint64_t *measure_inclusive(Arena *arena, const Measure *measure, const uint32_t *groups, size_t group_count);

#endif
