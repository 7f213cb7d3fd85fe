/* summary.h: the few lines that `inlay run` prints when the program has ended. */
#ifndef INLAY_REPORT_SUMMARY_H
#define INLAY_REPORT_SUMMARY_H

#include "base/error.h"

#include <stdio.h>

/* Each line starts with "inlay: ". A profile that is only in memory is read as /proc/self/fd/N, and not named. */
bool report_summary(const char *profile_path, FILE *out, Error *err);

#endif
