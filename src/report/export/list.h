/* list.h: the formats that other programs open. */
#ifndef INLAY_REPORT_EXPORT_LIST_H
#define INLAY_REPORT_EXPORT_LIST_H

#include "report/report.h"

extern const Format format_callgrind, format_pprof, format_folded, format_chrome, format_dot, format_fdata;

/* Ends with NULL. */
extern const Format *const export_formats[];

#endif
