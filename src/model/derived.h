/* derived.h: formulas that are derived from one run of a program built with `inlay cc -t formula`. */
#ifndef INLAY_MODEL_DERIVED_H
#define INLAY_MODEL_DERIVED_H

#include "model/growth.h"
#include "model/terms.h"

typedef struct {
    TermGraph all;     /* of all ranks */
    TermGraph highest; /* of the one whose heap was highest */
    uint32_t highest_rank;
    size_t ranks; /* the index of that parameter, or the grid's count */
} TermsOfRun;

/* Adds the rows and the notes. */
void growth_derive(Growth *growth, const TermsOfRun *run);

#endif
