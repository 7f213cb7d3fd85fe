/* inclusive.h: the columns for metrics in contexts, together with what was called there. */
#ifndef INLAY_REPORT_INCLUSIVE_H
#define INLAY_REPORT_INCLUSIVE_H

#include "report/rows.h"

typedef VEC(MetricColumn) MetricColumns;

/* Adds `inclusive` for the instructions and `inclusive_NAME` for each other metric in contexts but the calls. If the
 * table has a COLUMN_EMPTY of that name, it is used. */
MetricColumns add_inclusive_columns(Table *table, const Results *results);
/* Makes the first of them, if there is one and it adds up, the table's cost. Its shares are of the whole run. */
void rank_by_inclusive(Table *table, const MetricColumns *columns);

#endif
