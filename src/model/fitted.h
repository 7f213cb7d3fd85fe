/* fitted.h: formulas that are fitted to the counts of runs at several sizes. */
#ifndef INLAY_MODEL_FITTED_H
#define INLAY_MODEL_FITTED_H

#include "model/kept_runs.h"

/* Adds the rows, from the folder's runs at the points of the growth's grid. */
bool growth_fit(Growth *growth, const char *folder, PassSet passes, Error *err);

#endif
