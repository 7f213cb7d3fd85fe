/* origins.h: give a file the counts of its code that ran as fragments. */
#ifndef INLAY_PROFILE_ORIGINS_H
#define INLAY_PROFILE_ORIGINS_H

#include "profile/counts.h"

/* The regions' counts must have been kept. A fragment that does not fit its origin's graphs stays generated code. */
void credit_origins(Arena *arena, Counts *counts);

#endif
