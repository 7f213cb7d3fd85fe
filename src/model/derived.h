/* derived.h: formulas that are derived from one run of a program built with `inlay cc -t formula`. */
#ifndef INLAY_MODEL_DERIVED_H
#define INLAY_MODEL_DERIVED_H

#include "model/growth.h"

/* Sets the growth's grid and adds the rows. `path` is the run's profile, or the name of its ranks' profiles. */
bool growth_derive(Growth *growth, const char *path, Error *err);

#endif
