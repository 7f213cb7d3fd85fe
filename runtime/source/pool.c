/* pool.c: chunks lie one after another with no padding, which is added as they are written out. */
#include "runtime/source/pool.h"

typedef struct PoolChunk {
    ChunkHeader header;
    const void *payload;
    struct PoolChunk *next;
} PoolChunk;

static struct {
    Recorder recorder;
    char *free, *end;
    PoolChunk *first, *last;
    const char *command;
    bool copies_maps;
} pool;

void *inlay_store_memory(size_t size)
{
    size += -size % sizeof(uint64_t);
    if (size > (size_t)(pool.end - pool.free))
        return NULL;
    pool.free += size;
    return pool.free - size;
}

static void copy_bytes(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i]; /* or the compiler would call memcpy */
}

/* Memory is scarce, so the header stops where its command would start. */
Recorder *inlay_open_pool(void *memory, size_t size, const char *command, bool copies_maps)
{
    if (pool.recorder.header)
        return &pool.recorder;
    pool.free = memory;
    pool.end = pool.free + size;
    pool.command = command;
    pool.copies_maps = copies_maps;
    ProfileHeader *header = pool.recorder.header = inlay_store_memory(offsetof(ProfileHeader, command));
    if (!header)
        return NULL;
    copy_bytes(header->magic, PROFILE_MAGIC, sizeof header->magic);
    header->version = PROFILE_VERSION;
    header->end = PROFILE_PAGE;
    while (command[header->command_size++]) {
    }
    return &pool.recorder;
}

void *inlay_store_chunk(const ChunkHeader *header, const void *content)
{
    size_t size = (size_t)header->payload_size;
    bool is_borrowed = content && !pool.copies_maps;
    PoolChunk *chunk = inlay_store_memory(sizeof *chunk + (is_borrowed ? 0 : size));
    if (!chunk)
        return NULL;
    if (content && !is_borrowed)
        copy_bytes(chunk + 1, content, size);
    copy_bytes(&chunk->header, header, sizeof *header);
    chunk->header.size = (sizeof *header + size + PROFILE_PAGE - 1) & ~(uint64_t)(PROFILE_PAGE - 1);
    chunk->payload = is_borrowed ? content : chunk + 1;
    *(pool.first ? &pool.last->next : &pool.first) = chunk;
    pool.last = chunk;
    pool.recorder.header->end += chunk->header.size;
    return (void *)chunk->payload;
}

void inlay_store_reuse(const Thread *thread)
{
    (void)thread; /* no system with a pool tells when a thread has ended */
}

uint64_t inlay_pool_size(void)
{
    return pool.recorder.header->end;
}

static void write_padding(size_t size, WriteBytes *write, void *sink)
{
    static const char zeros[256];
    for (size_t piece; size; size -= piece) {
        piece = size < sizeof zeros ? size : sizeof zeros;
        write(sink, zeros, piece);
    }
}

void inlay_write_pool(uint64_t size, WriteBytes *write, void *sink)
{
    const ProfileHeader *header = pool.recorder.header;
    write(sink, header, offsetof(ProfileHeader, end));
    write(sink, &size, sizeof size);
    write(sink, &header->created, offsetof(ProfileHeader, command) - offsetof(ProfileHeader, created));
    write(sink, pool.command, header->command_size);
    write_padding(PROFILE_PAGE - offsetof(ProfileHeader, command) - header->command_size, write, sink);
    const PoolChunk *chunk = pool.first;
    for (uint64_t at = PROFILE_PAGE; at < size; at += chunk->header.size, chunk = chunk->next) {
        write(sink, &chunk->header, sizeof chunk->header);
        write(sink, chunk->payload, (size_t)chunk->header.payload_size);
        write_padding((size_t)(chunk->header.size - sizeof chunk->header - chunk->header.payload_size), write, sink);
    }
}
