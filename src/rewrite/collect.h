/* collect.h: make a profile of what rewritten firmware has sent out, or of a copy of its RAM (abi/firmware.h). */
#ifndef INLAY_REWRITE_COLLECT_H
#define INLAY_REWRITE_COLLECT_H

#include "base/bytes.h"
#include "base/error.h"

/* Appends the profile's bytes. */
bool collect_profile(const char *firmware, const char *dump, Buffer *out, Error *err);

#endif
