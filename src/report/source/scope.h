/* scope.h: the code that coverage judges: the user's own, unless --module or --file says otherwise. */
#ifndef INLAY_REPORT_SOURCE_SCOPE_H
#define INLAY_REPORT_SOURCE_SCOPE_H

#include "report/source/line_counts.h"

/* Of a module or a source file. */
bool is_of_system(const char *path);

ModuleList modules_in_scope(Arena *arena, const Report *report);
/* A FileTest. */
bool file_is_in_scope(const ReportRequest *request, const ModuleMap *map, const char *path);
/* Whether --file, if it was given, matches a file of the module. */
bool has_wanted_file(const ReportRequest *request, const ModuleMap *map);
/* By --function. */
bool region_is_in_scope(const Report *report, const ModuleMap *map, const MapRegion *region);

#endif
