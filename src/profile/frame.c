/* frame.c: each piece gets zstd blocks of its own, and so a code fitted to its kind of bytes. */
#include "profile/frame.h"
#include "base/parallel.h"

#include <stdatomic.h>
#include <zstd.h>

enum { LARGEST_CONTENT = 1 << 30, BLOCK_HEADER_SIZE = 3 };

/* zstd lacks nothing but memory where this is called, and that ends the process as in any arena. */
static void require(Arena *arena, bool has_worked)
{
    if (!has_worked)
        arena_alloc(arena, SIZE_MAX, 1);
}

Slice frame_compress(Arena *arena, ContentKind kind, const Buffer *pieces, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    if (!size)
        return (Slice){0};
    size_t capacity = ZSTD_compressBound(size) + count * BLOCK_HEADER_SIZE;
    ZSTD_outBuffer out = {arena_alloc(arena, capacity, 1), capacity, 0};
    ZSTD_CCtx *context = ZSTD_createCCtx();
    require(arena, context);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, (int)kind);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(context, size);
    for (size_t i = 0; i < count; i++) {
        ZSTD_inBuffer in = {pieces[i].data, pieces[i].size, 0};
        require(arena, ZSTD_compressStream2(context, &out, &in, i + 1 < count ? ZSTD_e_flush : ZSTD_e_end) == 0);
    }
    ZSTD_freeCCtx(context);
    return (Slice){out.dst, out.pos};
}

/* Making a context takes longer than decompressing a pack, so each is kept for the next frame. */
static _Atomic(ZSTD_DCtx *) idle_contexts[MAX_WORKERS];

static size_t decompress(Arena *arena, uint8_t *content, size_t size, Slice frame)
{
    ZSTD_DCtx *context = NULL;
    for (size_t i = 0; i < MAX_WORKERS && !context; i++)
        context = atomic_exchange(&idle_contexts[i], NULL);
    if (!context)
        context = ZSTD_createDCtx();
    require(arena, context);
    size_t result = ZSTD_decompressDCtx(context, content, size, frame.data, frame.size);
    for (size_t i = 0; i < MAX_WORKERS && context; i++)
        context = atomic_exchange(&idle_contexts[i], context);
    ZSTD_freeDCtx(context);
    return result;
}

Reader frame_open(Arena *arena, Slice frame)
{
    if (!frame.size)
        return (Reader){0};
    /* The size in a damaged frame can be anything, but no block gives more than it could as one repeated byte. */
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size >= LARGEST_CONTENT || size / ZSTD_BLOCKSIZE_MAX > frame.size / (BLOCK_HEADER_SIZE + 1))
        return (Reader){.failed = true};
    uint8_t *content = put_space(&(Buffer){.arena = arena}, size);
    if (decompress(arena, content, size, frame) != size)
        return (Reader){.failed = true};
    return reader_of((Slice){content, size});
}
