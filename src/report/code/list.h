/* list.h: the views of what the counted code is: its instructions, loops and branches. */
#ifndef INLAY_REPORT_CODE_LIST_H
#define INLAY_REPORT_CODE_LIST_H

#include "report/report.h"

extern const View view_mix, view_opcode, view_flops, view_loop, view_branch, view_disassembly;

/* Ends with NULL. */
extern const View *const code_views[];

#endif
