/* byte_order.h: a program from `inlay cc` counts in its processor's own byte order, which may be big-endian. */
#ifndef INLAY_PROFILE_BYTE_ORDER_H
#define INLAY_PROFILE_BYTE_ORDER_H

#include "base/bytes.h"

/* The bytes of a profile as they are, or a little-endian copy. Whatever is damaged stays so. */
Slice in_little_endian(Arena *arena, Slice profile);

#endif
