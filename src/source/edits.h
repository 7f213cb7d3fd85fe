/* edits.h: changes to the text, which wrap its statements and expressions and so nest as those do.
 *
 * They can be made in any order. No line end is ever added or removed, so all code keeps its line. */
#ifndef INLAY_SOURCE_EDITS_H
#define INLAY_SOURCE_EDITS_H

#include "source/syntax.h"

typedef struct {
    uint64_t order; /* the offset, and then the rank among the insertions there */
    const char *text;
    uint32_t removed; /* how many bytes go after it */
} Edit;

/* Set the first two, and zero the rest. */
typedef struct {
    Arena *arena;
    const SourceCode *code;
    VEC(Edit) openings, closings;
} Edits;

/* Puts text around a range, as around a node of this depth. Of two wraps of one depth, the later is the inner one. The
 * texts must last. */
void wrap_range(Edits *edits, uint32_t start, uint32_t end, uint32_t depth, const char *before, const char *after);
void wrap_node(Edits *edits, const SyntaxNode *node, const char *before, const char *after);
/* `before` and `after` are statements. Braces are added if the place takes only one. */
void wrap_statement(Edits *edits, const SyntaxNode *statement, const char *before, const char *after);
/* Nothing may be wrapped within the range. The new text lies within all wraps that start with it. */
void replace_range(Edits *edits, uint32_t start, uint32_t end, const char *text);

/* Appends the edited text from one offset up to another. */
void apply_edits(Edits *edits, uint32_t start, uint32_t end, Buffer *out);

#endif
