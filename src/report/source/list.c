#include "report/source/list.h"

const View *const source_views[] = {NULL};
const Format *const source_formats[] = {NULL};

bool coverage_percentage(const Report *report, __attribute__((unused)) double *percentage, Error *err)
{
    return fail(err, "%s: coverage is not available", report->request->paths[0]);
}
