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

/* Every file of every module's line table, by path. The profile must have been read with its lines. */
SourceFiles count_source_lines(Arena *arena, const Counts *counts);

#endif
