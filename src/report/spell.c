/* spell.c: a report can have millions of numbers, for which printf would take most of its time. No locale is
 * consulted, so a report is the same everywhere. */
#include "report/spell.h"

#include <string.h>

static const char digits[] = "0123456789abcdef";

void put_characters(Buffer *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

static inline void put_digits(Buffer *out, uint64_t value, unsigned base, bool is_grouped)
{
    char text[sizeof "18,446,744,073,709,551,615"], *end = text + sizeof text, *start = end;
    for (unsigned count = 0; value || !count; count++, value /= base) {
        if (is_grouped && count && count % 3 == 0)
            *--start = ',';
        *--start = digits[value % base];
    }
    put_bytes(out, start, (size_t)(end - start));
}

void put_decimal(Buffer *out, uint64_t value)
{
    put_digits(out, value, 10, false);
}

void put_grouped(Buffer *out, uint64_t value)
{
    put_digits(out, value, 10, true);
}

static void put_with_decimals(Buffer *out, uint64_t hundredths, bool is_grouped)
{
    put_digits(out, hundredths / 100, 10, is_grouped);
    put_characters(out, (char[]){'.', digits[hundredths / 10 % 10], digits[hundredths % 10], '\0'});
}

void put_hundredths(Buffer *out, uint64_t value)
{
    put_with_decimals(out, value, false);
}

void put_grouped_hundredths(Buffer *out, uint64_t value)
{
    put_with_decimals(out, value, true);
}

void put_address(Buffer *out, uint64_t value)
{
    put_characters(out, "0x");
    put_digits(out, value, 16, false);
}

void put_indented(Buffer *out, uint32_t depth, const char *name)
{
    enum { DEEPEST_INDENT = 32 };
    size_t spaces = 2 * (size_t)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT);
    memset(put_space(out, spaces), ' ', spaces);
    if (depth > DEEPEST_INDENT) {
        put_characters(out, "[");
        put_decimal(out, depth);
        put_characters(out, "] ");
    }
    put_characters(out, name);
}

/* The length of the well-formed UTF-8 character at `text`, or 0. */
static size_t decode_utf8(const uint8_t *text, uint32_t *character)
{
    static const uint32_t least_for_length[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = *text;
    if (*text < 0x80)
        return 1;
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    size_t length = 2 + (size_t)(*text >= 0xe0) + (size_t)(*text >= 0xf0);
    *character &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (text[i] & 0x3fU);
    }
    bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character >= least_for_length[length] && *character <= 0x10ffff && !is_surrogate ? length : 0;
}

static bool is_harmless(uint32_t character, Controls controls)
{
    if (character < ' ')
        return controls == KEEP_ASCII_CONTROLS;
    bool is_control = character >= 0x7f && character <= 0x9f;
    bool breaks_or_reorders =
        (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    return !is_control && !breaks_or_reorders;
}

void put_printable(Buffer *out, const char *text, Controls controls)
{
    const uint8_t *at = (const uint8_t *)text, *unwritten = at;
    while (*at) {
        uint32_t character;
        size_t length = decode_utf8(at, &character);
        if (length && is_harmless(character, controls)) {
            at += length;
            continue;
        }
        put_bytes(out, unwritten, (size_t)(at - unwritten));
        put_characters(out, (char[]){'\\', 'x', digits[*at >> 4], digits[*at & 15], '\0'});
        unwritten = ++at;
    }
    put_bytes(out, unwritten, (size_t)(at - unwritten));
}

static const char *as_string(Buffer *buffer)
{
    put_u8(buffer, 0);
    return (const char *)buffer->data;
}

const char *printable(Arena *arena, const char *text)
{
    Buffer out = {.arena = arena};
    put_printable(&out, text, ESCAPE_CONTROLS);
    return as_string(&out);
}

const char *grouped(Arena *arena, uint64_t value)
{
    Buffer out = {.arena = arena};
    put_grouped(&out, value);
    return as_string(&out);
}

const char *quantity(Arena *arena, uint64_t count, const char *one, const char *many)
{
    return arena_printf(arena, "%s %s", grouped(arena, count), count == 1 ? one : many);
}

static void put_argument(Buffer *out, const char *text, size_t length)
{
    bool needs_quotes = !length;
    for (size_t i = 0; i < length; i++)
        needs_quotes |= strchr(" \t\n\"'\\$`&|;<>()*?[]{}#~!", text[i]) != NULL;
    put_characters(out, needs_quotes ? "'" : "");
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\'')
            put_characters(out, "'\\'");
        put_bytes(out, &text[i], 1);
    }
    put_characters(out, needs_quotes ? "'" : "");
}

const char *command_line(Arena *arena, Slice arguments)
{
    Buffer out = {.arena = arena};
    for (size_t at = 0, length; at < arguments.size; at += length + 1) {
        const char *text = (const char *)arguments.data + at;
        length = strnlen(text, arguments.size - at);
        put_characters(&out, at ? " " : "");
        put_argument(&out, text, length);
    }
    put_u8(&out, 0);
    return (const char *)out.data;
}
