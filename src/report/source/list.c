#include "report/source/list.h"
#include "report/source/coverage.h"

const View *const source_views[] = {&view_source, &view_coverage, &view_function_coverage, &view_uncovered, NULL};
const Format *const source_formats[] = {&format_lcov, &format_cobertura, NULL};

bool coverage_percentage(const Report *report, double *percentage, Error *err)
{
    Coverage coverage;
    if (!measure_line_coverage(report, &coverage, err))
        return false;
    *percentage = 100.0 * (double)coverage.total.lines.hit / (double)coverage.total.lines.found;
    return true;
}
