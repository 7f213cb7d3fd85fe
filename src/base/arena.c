/* arena.c: small allocations are cut from shared chunks. A large one has a chunk to itself, so that it can grow by
 * realloc instead of leaving copies behind. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_SIZE = 64 * 1024, FIRST_CAPACITY = 8 };

#ifdef ARENA_IS_CHECKED
enum { LARGE_SIZE = 1 }; /* so that a sanitizer sees where each allocation ends */
#else
enum { LARGE_SIZE = 16 * 1024 };
#endif

struct ArenaChunk {
    ArenaChunk *next, *previous;
    alignas(max_align_t) char data[];
};

static _Noreturn void out_of_memory(void)
{
    (void)fputs("inlay: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

static size_t total_size(size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        out_of_memory();
    return size;
}

static char *link_chunk(Arena *arena, ArenaChunk *chunk)
{
    if (!chunk)
        out_of_memory();
    if (chunk->next)
        chunk->next->previous = chunk;
    *(chunk->previous ? &chunk->previous->next : &arena->chunks) = chunk;
    return chunk->data;
}

static char *new_chunk(Arena *arena, size_t size, bool zeroed)
{
    ArenaChunk *chunk = zeroed ? calloc(1, sizeof *chunk + size) : malloc(sizeof *chunk + size);
    if (chunk)
        *chunk = (ArenaChunk){.next = arena->chunks};
    return link_chunk(arena, chunk);
}

static void *allocate(Arena *arena, size_t size, bool zeroed)
{
    if (size >= LARGE_SIZE)
        return new_chunk(arena, size, zeroed);
    size_t padded = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || padded > (size_t)(arena->end - arena->next)) {
        arena->next = new_chunk(arena, CHUNK_SIZE, false);
        arena->end = arena->next + CHUNK_SIZE;
    }
    char *memory = arena->next;
    arena->next += padded;
    return zeroed ? memset(memory, 0, size) : memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t item_size)
{
    return allocate(arena, total_size(count, item_size), true);
}

void *arena_grow(Arena *arena, void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t old_size = *capacity * item_size;
    size_t doubled = *capacity ? 2 * *capacity : FIRST_CAPACITY;
    *capacity = wanted > doubled ? wanted : doubled;
    size_t size = total_size(*capacity, item_size);
    if (old_size >= LARGE_SIZE) {
        ArenaChunk *chunk = (ArenaChunk *)((char *)items - offsetof(ArenaChunk, data));
        return link_chunk(arena, realloc(chunk, sizeof *chunk + size));
    }
    void *grown = allocate(arena, size, false);
    return old_size ? memcpy(grown, items, old_size) : grown;
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = allocate(arena, size, false);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    char *kept = arena_copy(arena, text, (size_t)length + 1);
    free(text);
    return kept;
}

void arena_free(Arena *arena)
{
    for (ArenaChunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *arena = (Arena){0};
}
