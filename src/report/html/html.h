/* html.h: the report as one page that needs no other file. */
#ifndef INLAY_REPORT_HTML_HTML_H
#define INLAY_REPORT_HTML_HTML_H

#include "report/report.h"

extern const Format format_html;

#endif
