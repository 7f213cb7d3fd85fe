/* filter.h: --function, --module and --file. Something passes if, for each option given, one of its patterns matches.
 */
#ifndef INLAY_REPORT_FILTER_H
#define INLAY_REPORT_FILTER_H

#include "report/names.h"

bool has_filters(const ReportRequest *request);

/* A pattern matches the whole name, or the name without its parameters. True if there are no patterns. */
bool name_passes(const Strings *patterns, const char *name);
/* A pattern matches the whole path, or its end from any '/' on. True if there are no patterns. */
bool path_passes(const Strings *patterns, const char *path);

/* By --function and --module alone, for what goes on to choose lines by --file. */
bool function_passes_by_name(const Report *report, FunctionId id);
/* By --file alone. */
bool file_passes(const Report *report, InlayPlace place);
/* By all three. A function's file is that of its first instruction. */
bool function_passes(const Report *report, FunctionId id);
/* By all three, with the file of this very instruction. */
bool place_passes(const Report *report, InlayPlace place);

/* Drops rows by the columns function, module and file, where the table has them. */
void filter_rows(Table *table, const ReportRequest *request);
/* The name of a column that filter_rows would need and that the table lacks, or NULL. */
const char *filter_without_column(const Table *table, const ReportRequest *request);

#endif
