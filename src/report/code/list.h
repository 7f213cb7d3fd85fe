/* list.h: the views that need the instructions themselves. */
#ifndef INLAY_REPORT_CODE_LIST_H
#define INLAY_REPORT_CODE_LIST_H

#include "report/report.h"

/* Ends with NULL. */
extern const View *const code_views[];

#endif
