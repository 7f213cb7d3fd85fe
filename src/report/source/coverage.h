/* coverage.h: what there is to run, and how much of it ran. */
#ifndef INLAY_REPORT_SOURCE_COVERAGE_H
#define INLAY_REPORT_SOURCE_COVERAGE_H

#include "report/source/branches.h"

typedef struct {
    uint64_t found, hit;
} Ratio;

typedef struct {
    Ratio lines, functions, branches, instructions;
} Ratios;

/* A function of the source, with all its copies and clones. */
typedef struct {
    const ModuleMap *map; /* with `region`, its first copy */
    const MapRegion *region;
    const char *symbol; /* not demangled, and without a clone's suffix; never empty */
    const char *file;   /* "" if it has no line */
    uint32_t line;
    uint64_t calls; /* at least 1 if any of it ran */
} CoveredFunction;

typedef enum { NOT_CODE, NEVER_RAN, RAN } Fate;

/* One region's instructions, however many modules have the same file. */
typedef struct {
    const ModuleMap *map;
    const MapRegion *region;
    uint8_t *fates; /* a Fate for each */
    size_t length;
    uint32_t function; /* private */
} CoveredCode;

/* A source file, or a module that has no lines; or else one function. */
typedef struct {
    SourceFile source; /* a module has only the path */
    VEC(CoveredFunction) functions;
    Ways ways;             /* by line */
    VEC(CoveredCode) code; /* that of its functions */
    Ratios ratios;
} CoveredPart;

typedef enum { PARTS_ARE_FILES, PARTS_ARE_FUNCTIONS } Division;

typedef struct {
    VEC(CoveredPart) parts; /* files come by path, and before modules */
    Ratios total;           /* of the parts with lines, if there are any; else of all */
} Coverage;

/* Fails if no code is in scope, or if builds of different source would be summed. */
bool measure_coverage(const Report *report, Division division, Coverage *coverage, Error *err);
/* For files. It also fails if there are no lines. */
bool measure_line_coverage(const Report *report, Coverage *coverage, Error *err);

/* Notes the modules that have no lines and the files that have changed. Files that were found in another tree get
 * their new paths. */
void check_covered_files(const Report *report, Coverage *coverage);

void add_ratios(Ratios *sum, const Ratios *more);

static inline void add_ratio(Ratio *sum, uint64_t found, uint64_t hit)
{
    sum->found += found;
    sum->hit += hit;
}

static inline bool has_lines(const CoveredPart *part)
{
    return part->source.uses.count;
}

/* A percentage times 100, rounded down so that only the whole is 100. NO_VALUE if nothing was found. */
static inline uint64_t hundredths_hit(Ratio ratio)
{
    return ratio.found ? 10000 * ratio.hit / ratio.found : NO_VALUE;
}

#endif
