/* record_codec.h: pack a buffer of records (probes.h) into a block of bits, and unpack it.
 *
 * Programs repeat themselves. A site is mostly followed by one of the two that last followed it, and its value mostly
 * keeps either its stride or its distance from the value before. Both sides keep the same tables of such guesses, so a
 * good guess costs a bit or two. The tables start empty in each block, which therefore stands alone.
 *
 * A block is the number of its 32-bit words once unpacked, in 32 bits, and then each record's head and values. Bits are
 * taken from the low end of each byte. This runs inside the program, so it needs only memset. */
#ifndef INLAY_ABI_RECORD_CODEC_H
#define INLAY_ABI_RECORD_CODEC_H

#include "abi/probes.h"

#include <stddef.h>

/* The room that `size` bytes of records may need. */
#define RECORD_CODEC_BOUND(size) ((size) + (size) / 2 + 16)

enum { CODEC_SLOTS = 4096, CODEC_NEIGHBOURHOOD_BITS = 5, CODEC_COUNT_BITS = 32 - RECORD_ID_BITS };

/* How a value is given, in two bits. */
enum {
    CODEC_SAME_STRIDE,
    CODEC_SAME_DISTANCE,
    CODEC_FROM_LAST,      /* a difference from the site's last follows */
    CODEC_FROM_NEIGHBOUR, /* the number of a neighbourhood follows, and a difference from the last value there */
};

typedef struct {
    uint64_t last;
    int32_t stride, distance;
} CodecValue;

/* Scratch space, which needs no setting up. */
typedef struct {
    uint32_t successors[CODEC_SLOTS][2];
    CodecValue values[CODEC_SLOTS];
    uint64_t neighbours[1 << CODEC_NEIGHBOURHOOD_BITS];
} RecordCodec;

typedef uint64_t CodecWord __attribute__((aligned(1), may_alias));

static inline uint32_t codec_id(uint32_t head)
{
    return head % (1U << RECORD_ID_BITS);
}

static inline uint32_t codec_slot(uint32_t head, uint32_t index)
{
    enum { SPREAD = 1237 }; /* keeps a record's later values away from the slots of the next sites */
    return (head / (uint32_t)sizeof(uint64_t) + index * SPREAD) % CODEC_SLOTS;
}

static inline uint64_t codec_neighbourhood(uint64_t value)
{
    return (uint32_t)(value >> 16) * 0x9e3779b1U >> (32 - CODEC_NEIGHBOURHOOD_BITS);
}

static inline void codec_learn_head(uint32_t *successors, uint32_t head)
{
    successors[1] = successors[0];
    successors[0] = head;
}

static inline void codec_learn_value(RecordCodec *codec, CodecValue *slot, uint64_t previous, uint64_t value)
{
    *slot = (CodecValue){value, (int32_t)(value - slot->last), (int32_t)(value - previous)};
    codec->neighbours[codec_neighbourhood(value)] = value;
}

/* Small differences of either sign become small numbers. */
static inline uint64_t codec_fold(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

typedef struct {
    uint8_t *at;
    uint64_t pending;
    unsigned count; /* below 8 */
} BitWriter;

/* Up to 56 bits. */
static inline void codec_put(BitWriter *out, uint64_t bits, unsigned count)
{
    out->pending |= bits << out->count;
    out->count += count;
    *(CodecWord *)out->at = out->pending;
    out->at += out->count / 8;
    out->pending >>= out->count & ~7U;
    out->count %= 8;
}

/* A bit that says whether it was divided by 8, its length in nibbles less one in four bits, and the folded number. */
static inline void codec_put_difference(BitWriter *out, uint64_t difference)
{
    bool is_scaled = difference % 8 == 0;
    uint64_t number = codec_fold(difference) >> (is_scaled ? 3 : 0);
    unsigned nibbles = (63U - (unsigned)__builtin_clzll(number | 1)) / 4, length = 4 * nibbles + 4;
    codec_put(out, is_scaled | nibbles << 1 | (number & UINT32_MAX) << 5, 5 + (length < 32 ? length : 32));
    if (length > 32)
        codec_put(out, number >> 32, length - 32);
}

/* 0 for the latest successor; 1, 0 for the other; or 1, 1, the number of values, and the difference of the ids. */
static inline void codec_put_head(RecordCodec *codec, BitWriter *out, uint32_t previous, uint32_t head)
{
    uint32_t *successors = codec->successors[codec_slot(previous, 0)];
    if (head == successors[0]) {
        codec_put(out, 0, 1);
        return;
    }
    if (head == successors[1]) {
        codec_put(out, 1, 2);
    } else {
        codec_put(out, 3 | head >> RECORD_ID_BITS << 2, 2 + CODEC_COUNT_BITS);
        codec_put_difference(out, (uint64_t)codec_id(head) - codec_id(previous));
    }
    codec_learn_head(successors, head);
}

static inline void codec_put_value(RecordCodec *codec, BitWriter *out, CodecValue *slot, uint64_t previous,
                                   uint64_t value)
{
    uint64_t step = value - slot->last;
    bool keeps_stride = step == (uint64_t)slot->stride;
    if (keeps_stride | (value - previous == (uint64_t)slot->distance)) {
        codec_put(out, keeps_stride ? CODEC_SAME_STRIDE : CODEC_SAME_DISTANCE, 2);
    } else {
        uint64_t neighbourhood = codec_neighbourhood(value), gap = value - codec->neighbours[neighbourhood];
        bool is_nearer = codec_fold(gap) < codec_fold(step) >> CODEC_NEIGHBOURHOOD_BITS;
        codec_put(out, is_nearer ? CODEC_FROM_NEIGHBOUR | neighbourhood << 2 : CODEC_FROM_LAST,
                  is_nearer ? 2 + CODEC_NEIGHBOURHOOD_BITS : 2);
        codec_put_difference(out, is_nearer ? gap : step);
    }
    codec_learn_value(codec, slot, previous, value);
}

/* Gives the block's size, which is never 0. `out` has room for RECORD_CODEC_BOUND of the records' size. */
static inline size_t encode_records(RecordCodec *codec, const uint32_t *next, const uint32_t *end, uint8_t *out)
{
    __builtin_memset(codec, 0, sizeof *codec);
    BitWriter bits = {out + sizeof(uint32_t), 0, 0};
    const uint32_t *start = next;
    uint64_t previous = 0;
    for (uint32_t previous_head = 0; next < end && 2 * (*next >> RECORD_ID_BITS) < (size_t)(end - next);) {
        uint32_t head = *next++;
        codec_put_head(codec, &bits, previous_head, head);
        for (uint32_t i = 0; i < head >> RECORD_ID_BITS; i++, next += 2) {
            uint64_t value = *(const CodecWord *)next;
            codec_put_value(codec, &bits, &codec->values[codec_slot(head, i)], previous, value);
            previous = value;
        }
        previous_head = head;
    }
    for (unsigned i = 0; i < sizeof(uint32_t); i++)
        out[i] = (uint8_t)((size_t)(next - start) >> 8 * i);
    return (size_t)(bits.at - out) + (bits.count != 0);
}

/* Past the end it reads zeros. */
typedef struct {
    const uint8_t *data;
    size_t size, position; /* in bytes, and in bits */
} BitReader;

/* Up to 56 bits. */
static inline uint64_t codec_get(BitReader *in, unsigned count)
{
    size_t at = in->position / 8;
    uint64_t word = 0;
    if (at + sizeof word <= in->size)
        word = *(const CodecWord *)(in->data + at);
    else
        for (size_t i = at; i < in->size; i++)
            word |= (uint64_t)in->data[i] << 8 * (i - at);
    word >>= in->position % 8;
    in->position += count;
    return word & ((UINT64_C(1) << count) - 1);
}

static inline uint64_t codec_get_difference(BitReader *in)
{
    unsigned form = (unsigned)codec_get(in, 5), length = 4 * (form >> 1) + 4;
    uint64_t number = codec_get(in, length < 32 ? length : 32);
    if (length > 32)
        number |= codec_get(in, length - 32) << 32;
    if (form & 1) /* the bits that were dropped repeat the lowest */
        number = number << 3 | (number & 1) * 7;
    return number >> 1 ^ -(number & 1);
}

static inline uint32_t codec_get_head(RecordCodec *codec, BitReader *in, uint32_t previous)
{
    uint32_t *successors = codec->successors[codec_slot(previous, 0)], head = successors[1];
    if (!codec_get(in, 1))
        return successors[0];
    if (codec_get(in, 1)) {
        head = (uint32_t)codec_get(in, CODEC_COUNT_BITS) << RECORD_ID_BITS;
        head |= codec_id(previous + (uint32_t)codec_get_difference(in));
    }
    codec_learn_head(successors, head);
    return head;
}

static inline uint64_t codec_get_value(RecordCodec *codec, BitReader *in, CodecValue *slot, uint64_t previous)
{
    uint64_t form = codec_get(in, 2);
    uint64_t value =
        form == CODEC_SAME_STRIDE ? slot->last + (uint64_t)slot->stride : previous + (uint64_t)slot->distance;
    if (form >= CODEC_FROM_LAST) {
        value = form == CODEC_FROM_LAST ? slot->last : codec->neighbours[codec_get(in, CODEC_NEIGHBOURHOOD_BITS)];
        value += codec_get_difference(in);
    }
    codec_learn_value(codec, slot, previous, value);
    return value;
}

/* Unpacks a block into `out`, which has room for `capacity` words. Gives the records' end, or NULL if it is damaged. */
static inline uint32_t *decode_records(RecordCodec *codec, const uint8_t *block, size_t size, uint32_t *out,
                                       size_t capacity)
{
    __builtin_memset(codec, 0, sizeof *codec);
    BitReader bits = {block, size, 0};
    uint64_t words = codec_get(&bits, 32), previous = 0;
    if (words > capacity)
        return NULL;
    const uint32_t *end = out + words;
    for (uint32_t head = 0; out < end;) {
        head = *out++ = codec_get_head(codec, &bits, head);
        if (2 * (head >> RECORD_ID_BITS) > (size_t)(end - out))
            return NULL;
        for (uint32_t i = 0; i < head >> RECORD_ID_BITS; i++, out += 2)
            previous = *(CodecWord *)out = codec_get_value(codec, &bits, &codec->values[codec_slot(head, i)], previous);
    }
    return (bits.position + 7) / 8 == size ? out : NULL;
}

#endif
