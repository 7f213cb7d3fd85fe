/* collect.h: make a profile of what rewritten firmware has sent out, or of a copy of its RAM (abi/firmware.h). */
#ifndef INLAY_REWRITE_COLLECT_H
#define INLAY_REWRITE_COLLECT_H

#include "base/bytes.h"
#include "base/error.h"

/* Appends the profile's bytes. `loss` says why some of the probes' findings are not among them, or is NULL. */
bool collect_profile(const char *firmware, const char *dump, Buffer *out, const char **loss, Error *err);

#endif
