/* vectors.c: read vectors and project them as they come.
 *
 * A random linear map keeps the distances between vectors, roughly, in far fewer dimensions than there are blocks. A
 * block's row of the map is generated from its id whenever it is needed, so memory grows only with the intervals. */
#include "model/vectors.h"

#include "image/fingerprint.h"

#include <ctype.h>

uint64_t next_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static void add_block(Interval *interval, uint64_t seed, uint64_t id, uint64_t instructions)
{
    uint64_t state = next_random(&id) ^ seed;
    for (size_t i = 0; i < DIMENSIONS; i++)
        interval->position.at[i] += (double)instructions * (double)(int64_t)next_random(&state) * 0x1p-63;
    interval->instructions += (double)instructions;
}

static bool skip_byte(Reader *in, char byte)
{
    bool is_there = reader_left(in) && *in->at == (uint8_t)byte;
    in->at += is_there;
    return is_there;
}

/* Gives whether anything is left. */
static bool skip_spaces(Reader *in)
{
    while (reader_left(in) && isspace(*in->at))
        in->at++;
    return reader_left(in);
}

static bool read_decimal(Reader *in, uint64_t *number)
{
    const uint8_t *start = in->at;
    for (*number = 0; reader_left(in) && isdigit(*in->at); in->at++)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, *in->at - '0', number))
            return false;
    return in->at > start;
}

static bool read_vector(Reader *line, uint64_t seed, Interval *interval)
{
    while (skip_spaces(line)) {
        uint64_t id, instructions;
        skip_byte(line, ':');
        if (!read_decimal(line, &id) || !skip_byte(line, ':') || !read_decimal(line, &instructions))
            return false;
        add_block(interval, seed, id, instructions);
    }
    for (size_t i = 0; i < DIMENSIONS && interval->instructions > 0; i++)
        interval->position.at[i] /= interval->instructions;
    return true;
}

bool vectors_read(Arena *arena, const char *path, Slice text, uint64_t seed, Intervals *intervals, Error *err)
{
    Reader in = start_lines(text);
    uint64_t number = 0;
    for (size_t line_number = 1; reader_left(&in); line_number++) {
        Reader line = reader_of(get_line(&in));
        if (!skip_byte(&line, 'T'))
            continue;
        Interval interval = {.number = number++};
        if (!read_vector(&line, seed, &interval))
            return fail(err, "%s:%zu: is not a vector such as 'T:1:40 :7:960'; name an uncompressed .bb file", path,
                        line_number);
        if (interval.instructions > 0)
            VEC_PUSH(arena, *intervals, interval);
    }
    return intervals->count ||
           fail(err, "%s: has no basic-block vectors; name a profile from '-t bbv', or an uncompressed .bb file", path);
}
