/* match.h: decide which functions of two profiles are the same. */
#ifndef INLAY_REPORT_DIFF_MATCH_H
#define INLAY_REPORT_DIFF_MATCH_H

#include "report/diff/diff.h"

/* Adds a row, with no values, for each set of functions that stand for one another. It takes those that have a
 * FunctionId so far, and gives for each side the row of each. */
void match_functions(Diff *diff, uint32_t *rows[SIDES]);

#endif
