/* processor.h: the name of this machine's processor. Libraries choose their code by it, so counts depend on it. */
#ifndef INLAY_PROFILE_PROCESSOR_H
#define INLAY_PROFILE_PROCESSOR_H

#include "base/arena.h"

/* "" where the processor does not say. */
const char *processor_name(Arena *arena);

#endif
