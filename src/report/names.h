/* names.h: which function a place is in, and what a report calls it. This works whether or not flow was counted. */
#ifndef INLAY_REPORT_NAMES_H
#define INLAY_REPORT_NAMES_H

#include "report/report.h"
#include "tool/place_names.h"

/* Functions are numbered from 0 as they are first asked for, so the numbers can index arrays. Not for several threads.
 */
typedef uint32_t FunctionId;

#define NO_FUNCTION UINT32_MAX

typedef struct {
    InlayPlace place;           /* of its entry. All generated code is in GENERATED_MODULE. */
    const char *path;           /* of its module; "" for nowhere */
    const ModuleCounts *module; /* these two are NULL where no function is known */
    const MapRegion *region;
} FunctionInfo;

struct FunctionIndex *function_index_new(Arena *arena);

/* `place.module` is an index of the profile's modules, GENERATED_MODULE or INLAY_NOWHERE. An address in no known
 * function is one of its own. */
FunctionId function_at(const Report *report, InlayPlace place);
/* `map` is that of one of the profile's modules. */
FunctionId function_of_region(const Report *report, const ModuleMap *map, const MapRegion *region);
/* How many have a number so far. */
size_t function_count(const Report *report);

FunctionInfo function_info(const Report *report, FunctionId id);
/* As function_name, and made only once. It is not yet printable. */
const char *function_label(const Report *report, FunctionId id);
/* That of the function at the place. */
const char *label_at(const Report *report, InlayPlace place);
/* NULL unless flow was counted in it. */
const RegionCounts *function_counts(const Report *report, FunctionId id);

/* For each context of the results, its function. */
FunctionId *functions_of_contexts(Arena *arena, const Report *report);

const char *module_path(const Report *report, uint32_t module);

typedef struct {
    const char *file; /* NULL if no line is known, or the report has no lines */
    uint32_t line;
} SourceLine;

SourceLine line_at(const Report *report, InlayPlace place);

#endif
