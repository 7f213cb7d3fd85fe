/* read.h: from the profiles of `inlay scale` to what its two methods work on. */
#ifndef INLAY_REPORT_GROWTH_READ_H
#define INLAY_REPORT_GROWTH_READ_H

#include "model/derived.h"
#include "model/fitted.h"
#include "model/kept_runs.h"

/* Reads the runs of the growth's grid, and gives the growth its command and notes. */
bool read_counts(Growth *growth, const char *folder, PassSet passes, Observations *out, Error *err);

/* `path` is the run's profile, or the name of its ranks' profiles. Gives the growth its command and grid. */
bool read_terms(Growth *growth, const char *path, TermsOfRun *out, Error *err);

#endif
