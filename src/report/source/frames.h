/* frames.h: the calls that were inlined to put an instruction where it is. */
#ifndef INLAY_REPORT_SOURCE_FRAMES_H
#define INLAY_REPORT_SOURCE_FRAMES_H

#include "report/source/finder.h"

typedef struct {
    const char *symbol; /* not demangled; "" if it is not known */
    const char *file;   /* "" if it is not known */
    uint32_t line;
} SourceFrame;

typedef VEC(SourceFrame) SourceFrames;

/* Replaces the frames, innermost first. The first has the instruction's own line; each other has the line of the call
 * that the one before was inlined for; the last is the function that holds the code. Without the debug file there is
 * only the first, with no symbol, and without a line there are none. The map must have its lines. The strings last
 * until the finder is closed, and the array grows in the finder's arena. */
void find_frames(Finder *finder, const ModuleMap *map, uint64_t address, SourceFrames *frames);

#endif
