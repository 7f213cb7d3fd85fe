/* bytes.h: write and read little-endian integers, LEB128 and strings. */
#ifndef INLAY_BASE_BYTES_H
#define INLAY_BASE_BYTES_H

#include "base/arena.h"

#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} Slice;

/* A growing buffer: set `arena` and leave the rest zero. */
typedef struct {
    Arena *arena;
    uint8_t *data;
    size_t size, capacity;
} Buffer;

/* Appends `size` bytes that the caller must fill. */
static inline uint8_t *put_space(Buffer *out, size_t size)
{
    if (size >= out->capacity - out->size)
        out->data = arena_grow(out->arena, out->data, &out->capacity, out->size + size + 1, 1);
    out->size += size;
    return out->data + out->size - size;
}

static inline void put_u8(Buffer *out, unsigned value)
{
    *put_space(out, 1) = (uint8_t)value;
}

static inline void store_uint(uint8_t *at, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (uint8_t)(value >> (8 * i));
}

static inline uint64_t load_uint(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)at[i] << (8 * i);
    return value;
}

static inline int64_t load_int(const uint8_t *at, size_t size)
{
    unsigned unused = (unsigned)(64 - 8 * size);
    return (int64_t)(load_uint(at, size) << unused) >> unused;
}

static inline void put_uint(Buffer *out, uint64_t value, size_t size)
{
    store_uint(put_space(out, size), value, size);
}

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two)
{
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

static inline Slice buffer_slice(const Buffer *buffer)
{
    return (Slice){buffer->data, buffer->size};
}

static inline void put_bytes(Buffer *out, const void *data, size_t size)
{
    if (size)
        memcpy(put_space(out, size), data, size);
}

static inline bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void put_uleb(Buffer *out, uint64_t value);
void put_sleb(Buffer *out, int64_t value);
/* The string and its terminating zero. */
void put_string(Buffer *out, const char *text);
/* Zeros, up to the next multiple of `alignment`. */
void put_padding(Buffer *out, size_t alignment);

/* A read past the end gives zeros and sets `failed` for good, so one check after many reads is enough. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Reader;

static inline Reader reader_of(Slice slice)
{
    return (Reader){slice.data, slice.size ? slice.data + slice.size : slice.data, false};
}

static inline size_t reader_left(const Reader *in)
{
    return (size_t)(in->end - in->at);
}

/* The next `size` bytes, or an empty slice. */
Slice get_slice(Reader *in, uint64_t size);
uint64_t get_uint(Reader *in, size_t size);
int64_t get_int(Reader *in, size_t size);
uint64_t get_uleb(Reader *in);
int64_t get_sleb(Reader *in);
/* A zero-terminated string in place, or "". */
const char *get_string(Reader *in);

#endif
