#include "report/export/list.h"
#include "report/html/html.h"

const Format *const export_formats[] = {&format_html,   &format_callgrind, &format_pprof, &format_folded,
                                        &format_chrome, &format_dot,       &format_fdata, NULL};
