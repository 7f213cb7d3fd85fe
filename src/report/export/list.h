/* list.h: the formats that other programs open. */
#ifndef INLAY_REPORT_EXPORT_LIST_H
#define INLAY_REPORT_EXPORT_LIST_H

#include "report/report.h"

/* Ends with NULL. */
extern const Format *const export_formats[];

#endif
