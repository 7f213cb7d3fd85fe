#include "base/bytes.h"

#include <string.h>

enum { LEB_MORE = 0x80, LEB_SIGN = 0x40, LEB_BITS = 0x7f };

void put_uleb(Buffer *out, uint64_t value)
{
    for (; value > LEB_BITS; value >>= 7)
        put_u8(out, (unsigned)(value & LEB_BITS) | LEB_MORE);
    put_u8(out, (unsigned)value);
}

void put_sleb(Buffer *out, int64_t value)
{
    for (; value >= LEB_SIGN || value < -LEB_SIGN; value >>= 7)
        put_u8(out, (unsigned)(value & LEB_BITS) | LEB_MORE);
    put_u8(out, (unsigned)(value & LEB_BITS));
}

void put_string(Buffer *out, const char *text)
{
    put_bytes(out, text, strlen(text) + 1);
}

void put_padding(Buffer *out, size_t alignment)
{
    size_t size = align_up(out->size, alignment) - out->size;
    memset(put_space(out, size), 0, size);
}

Slice get_slice(Reader *in, uint64_t size)
{
    if (size > reader_left(in)) {
        in->at = in->end;
        in->failed = true;
        return (Slice){0};
    }
    Slice slice = {in->at, size};
    if (size)
        in->at += size;
    return slice;
}

uint64_t get_uint(Reader *in, size_t size)
{
    Slice slice = get_slice(in, size);
    return load_uint(slice.data, slice.size);
}

int64_t get_int(Reader *in, size_t size)
{
    Slice slice = get_slice(in, size);
    return slice.size ? load_int(slice.data, slice.size) : 0;
}

static uint64_t get_leb(Reader *in, bool is_signed)
{
    uint64_t value = 0;
    for (size_t shift = 0; in->at < in->end;) {
        uint8_t byte = *in->at++;
        if (shift < 64)
            value |= (uint64_t)(byte & LEB_BITS) << shift;
        shift += 7;
        if (!(byte & LEB_MORE))
            return is_signed && (byte & LEB_SIGN) && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    in->failed = true;
    return 0;
}

uint64_t get_uleb(Reader *in)
{
    return get_leb(in, false);
}

int64_t get_sleb(Reader *in)
{
    return (int64_t)get_leb(in, true);
}

const char *get_string(Reader *in)
{
    const uint8_t *zero = reader_left(in) ? memchr(in->at, 0, reader_left(in)) : NULL;
    Slice text = get_slice(in, zero ? (uint64_t)(zero - in->at) + 1 : UINT64_MAX);
    return text.size ? (const char *)text.data : "";
}
