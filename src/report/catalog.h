/* catalog.h: all the views and formats. */
#ifndef INLAY_REPORT_CATALOG_H
#define INLAY_REPORT_CATALOG_H

#include "report/report.h"

extern const Format format_text, format_csv, format_json;

/* Each in turn, and then NULL. */
const View *view_number(size_t index);
const Format *format_number(size_t index);

/* NULL if there is none. */
const View *find_view(const char *name);
const Format *find_format(const char *name);

#endif
