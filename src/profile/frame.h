/* frame.h: the compressed form of a part of a map. */
#ifndef INLAY_PROFILE_FRAME_H
#define INLAY_PROFILE_FRAME_H

#include "base/bytes.h"

/* As zstd's levels: only text repays a higher one. */
typedef enum { CONTENT_TIMES = -20, CONTENT_NUMBERS = 1, CONTENT_TEXT = 6 } ContentKind;

/* One zstd frame of the pieces, one after another. */
Slice frame_compress(Arena *arena, ContentKind kind, const Buffer *pieces, size_t count);

/* A reader of the content, which has failed if the frame is damaged. No bytes at all are an empty content. */
Reader frame_open(Arena *arena, Slice frame);

#endif
