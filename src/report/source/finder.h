/* finder.h: the files that a profile's modules were made from, as they can be found at the time of a report. */
#ifndef INLAY_REPORT_SOURCE_FINDER_H
#define INLAY_REPORT_SOURCE_FINDER_H

#include "image/debug_file.h"
#include "image/dwarf_file.h"
#include "image/image.h"
#include "image/scopes.h"
#include "report/report.h"

typedef struct ModuleFiles ModuleFiles;

/* It looks for nothing until it is asked, and for nothing twice. It belongs to one thread. */
typedef struct {
    Arena *arena;
    const ReportRequest *request;
    VEC(ModuleFiles *) modules;
    VEC(Identity) offered; /* the files in the places that --debug-dir names */
    bool has_listed_places;
} Finder;

static inline Finder finder_open(const Report *report)
{
    return (Finder){.arena = report->arena, .request = report->request};
}

void finder_close(Finder *finder);

/* The file that the module was translated from, with its headers read: one with the same content, or else with the
 * same build id. NULL if there is none. */
const Image *find_original(Finder *finder, const ModuleMap *map);
/* The same, but it does not ask debuginfod. */
const Image *find_local_original(Finder *finder, const ModuleMap *map);
/* The file of the module's build that tells most about its code, which may be the original. `path` is NULL if none
 * has symbols or lines. */
Identity find_debug_information(Finder *finder, const ModuleMap *map);
/* That file's DWARF, or NULL. */
const DwarfFile *find_dwarf(Finder *finder, const ModuleMap *map);
/* For scope_at; NULL if there is no DWARF. */
Scopes *find_scopes(Finder *finder, const ModuleMap *map);

#endif
