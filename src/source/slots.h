/* slots.h: places in a function's text where probes can go. A probe is a C expression. */
#ifndef INLAY_SOURCE_SLOTS_H
#define INLAY_SOURCE_SLOTS_H

#include "source/edits.h"

typedef enum {
    SLOT_BEFORE_STATEMENT,
    SLOT_BEFORE_DIRECTIVE, /* before the OpenMP directives of a statement */
    SLOT_REGION,           /* it takes no probes, but a statement that other threads run needs variables of its own */
    SLOT_LOOP_REGION,      /* the same for the body of a shared loop, with any directives of its own */
    SLOT_AFTER_STATEMENT,
    SLOT_END_OF_BLOCK,
    SLOT_BEFORE_EXPRESSION,
    SLOT_AFTER_EXPRESSION, /* whose value is not used */
    SLOT_IF_TRUE,          /* of a condition; the slot after it is its SLOT_IF_FALSE */
    SLOT_IF_FALSE,
    SLOT_CASE,        /* on the jump to this label, or to those that directly follow it */
    SLOT_NO_CASE,     /* of a switch that has no default */
    SLOT_BEFORE_BODY, /* of a function */
} SlotKind;

typedef struct {
    SlotKind kind;
    const SyntaxNode *node;
    const char *probes; /* with commas between them; or NULL */
} Slot;

typedef VEC(Slot) Slots;

#define NO_SLOT UINT32_MAX

/* It runs after those that are in the slot already. */
void add_probe(Arena *arena, Slot *slot, const char *probe);
void edit_slots(Edits *edits, const SyntaxNode *body, const Slots *slots, const char *region_declarations);

/* The last of the case and default labels that directly follow one another from this one on. */
const SyntaxNode *last_of_labels(const SyntaxNode *label);

#endif
