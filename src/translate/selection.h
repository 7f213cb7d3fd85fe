/* selection.h: which part of a run is measured. */
#ifndef INLAY_TRANSLATE_SELECTION_H
#define INLAY_TRANSLATE_SELECTION_H

#include "tool/probes.h"

typedef enum {
    PATTERN_INCLUDE, /* modules or functions: count only these */
    PATTERN_EXCLUDE,
    PATTERN_WITHIN, /* functions: count only while one is on the stack */
    PATTERN_REGION, /* names from inlay/marks.h: count only between their marks */
} PatternKind;

enum { MOST_PATTERNS = 64 };

typedef struct {
    struct {
        PatternKind kind;
        const char *glob;
    } patterns[MOST_PATTERNS];
    size_t count;
} Selection;

/* False if there are too many. */
bool selection_add(Selection *selection, PatternKind kind, const char *glob);
bool selection_has(const Selection *selection, PatternKind kind);

/* Takes back the probes of what is not selected, and gives the Hook of each block, or NULL if there are none.
 * Sets the bit in `matched` of each pattern that meets something. */
const uint8_t *apply_selection(Arena *arena, const Selection *selection, const Flow *flow, Probes *probes,
                               uint64_t *matched);

#endif
