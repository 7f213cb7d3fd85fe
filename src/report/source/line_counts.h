/* line_counts.h: counts by source file and line, with the lines that have code and never ran. */
#ifndef INLAY_REPORT_SOURCE_LINE_COUNTS_H
#define INLAY_REPORT_SOURCE_LINE_COUNTS_H

#include "profile/counts.h"
#include "report/source/text.h"

typedef struct {
    uint32_t number;
    uint64_t count, executed; /* times that it ran, and its instructions executed */
} CountedLine;

typedef struct {
    const char *path;
    uint64_t executed;
    VEC(CountedLine) lines; /* by rising number; a line with no code is not among them */
    VEC(FileUse) uses;      /* for load_source */
} SourceFile;

typedef VEC(SourceFile) SourceFiles;

typedef VEC(const ModuleCounts *) ModuleList;

/* Goes through a module's counted regions, whether or not they ran. Set `module`, and zero the rest. */
typedef struct {
    const ModuleCounts *module;
    size_t pack, next;
    Arena scratch;
    RegionCounts idle;
} RegionWalk;

/* The counts last until the next call. Go on to the end, where it gives NULL. */
const RegionCounts *walk_on(RegionWalk *walk);

/* In place of an index in SourceFiles: the file is left out. */
#define NO_FILE UINT32_MAX

typedef bool FileTest(const ReportRequest *request, const ModuleMap *map, const char *path);

/* Lists, by path and as yet without lines, the modules' files that pass the test. Gives an array for each module, with
 * the index in `files` of each of its own. */
uint32_t **list_source_files(Arena *arena, ModuleList modules, FileTest *test, const ReportRequest *request,
                             SourceFiles *files);

/* What one function adds to one line. */
typedef struct {
    uint64_t key; /* the file's index, and then the line */
    uint64_t count, executed;
} LinePart;

typedef VEC(LinePart) LineParts;

static inline uint64_t line_key(uint32_t file, uint32_t line)
{
    return (uint64_t)file << 32 | line;
}

/* `files` gives the index for each of the map's files. */
void add_line_parts(Arena *arena, LineParts *parts, const ModuleMap *map, const uint32_t *files,
                    const RegionCounts *region);
/* Gives the files their lines. */
void sum_line_parts(Arena *arena, LineParts parts, SourceFiles files);

#endif
