/* make.h: all that `inlay report` does before it writes. */
#ifndef INLAY_REPORT_MAKE_H
#define INLAY_REPORT_MAKE_H

#include "report/report.h"

/* report_read, and then the table and notes for the request's view and format. It sets `request->needs_lines`. */
bool report_make(ReportRequest *request, Report *report, Error *err);

#endif
