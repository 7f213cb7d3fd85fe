/* list.h: the views and formats of source code, and what other reports get from debug files. */
#ifndef INLAY_REPORT_SOURCE_LIST_H
#define INLAY_REPORT_SOURCE_LIST_H

#include "report/report.h"

extern const View view_source, view_coverage, view_function_coverage, view_uncovered;
extern const Format format_lcov, format_cobertura;

/* Each ends with NULL. */
extern const View *const source_views[];
extern const Format *const source_formats[];

/* Adds symbols and lines to the maps of `report->profile`. It runs before the counts are solved. */
bool add_debug_information(Report *report, Error *err);

/* The percentage of lines that ran, for --fail-under. The report has its lines. */
bool coverage_percentage(const Report *report, double *percentage, Error *err);

#endif
