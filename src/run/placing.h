/* placing.h: where a module's copy and its counters would best be. */
#ifndef INLAY_RUN_PLACING_H
#define INLAY_RUN_PLACING_H

#include "translate/describe.h"

typedef VEC(Span) Spans;

/* What is in the way in the process that first needs a module. Later runs are likely to look the same. */
typedef struct {
    uint64_t bias;  /* how far the module is from its own addresses there */
    Spans mappings; /* by address */
    Spans counters; /* by offset in the window */
} Neighbours;

/* In the module's own addresses. */
uint64_t choose_place(const Image *image, uint64_t copy_size, const Neighbours *neighbours);
uint64_t choose_counter_offset(const Translation *translation, const ModuleDescriptor *descriptor,
                               const Neighbours *neighbours);

#endif
