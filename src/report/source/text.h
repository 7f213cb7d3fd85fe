/* text.h: the text of a source file, but only if it is the text that the counts belong to. */
#ifndef INLAY_REPORT_SOURCE_TEXT_H
#define INLAY_REPORT_SOURCE_TEXT_H

#include "report/source/finder.h"

/* A module, and its number for a source file. */
typedef struct {
    const ProfileModule *module;
    uint32_t file;
} FileUse;

/* Each is worse than the one before. */
typedef enum {
    SOURCE_SAME,
    SOURCE_NEWER, /* than the program, and the profile has no fingerprint to clear it */
    SOURCE_CHANGED,
    SOURCE_MISSING,
} SourceState;

typedef struct {
    SourceState state;
    const char *path; /* where the same source was found, or else where it was built from */
    /* Only if it is the same. Line 1 comes first. They have no line ends, and a space stands for each zero byte, but
     * they are not yet printable. A line table may name lines beyond the last. */
    VEC(const char *) lines;
} SourceText;

/* Reads the file that one or more modules have under one path, there or in a source tree. It must suit them all. */
SourceText load_source(Arena *arena, Finder *finder, const FileUse *uses, size_t use_count);
/* The same without the lines. */
SourceText check_source(Arena *arena, Finder *finder, const FileUse *uses, size_t use_count);
/* What is wrong and what to do about it, to follow the file's name; "" if it is the same. */
const char *explain_source_state(SourceState state);

#endif
