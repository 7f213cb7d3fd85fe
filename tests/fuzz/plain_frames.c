/* plain_frames.c: stands in for src/profile/frame.c, and compresses nothing. */
#include "profile/frame.h"

Slice frame_compress(Arena *arena, ContentKind kind, const Buffer *pieces, size_t count)
{
    (void)kind;
    Buffer out = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        put_bytes(&out, pieces[i].data, pieces[i].size);
    return buffer_slice(&out);
}

Reader frame_open(Arena *arena, Slice frame)
{
    return reader_of((Slice){arena_copy(arena, frame.data, frame.size), frame.size});
}
