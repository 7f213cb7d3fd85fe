/* spell.h: numbers and untrusted strings as characters that are safe to show. */
#ifndef INLAY_REPORT_SPELL_H
#define INLAY_REPORT_SPELL_H

#include "base/bytes.h"

void put_characters(Buffer *out, const char *text);
void put_decimal(Buffer *out, uint64_t value);
/* With commas between the thousands. */
void put_grouped(Buffer *out, uint64_t value);
/* With two decimals. */
void put_hundredths(Buffer *out, uint64_t value);
void put_grouped_hundredths(Buffer *out, uint64_t value);
void put_address(Buffer *out, uint64_t value);
/* A name in a tree. Where indenting would take up the line, the depth is shown as a number. */
void put_indented(Buffer *out, uint32_t depth, const char *name);

typedef enum { ESCAPE_CONTROLS, KEEP_ASCII_CONTROLS } Controls;

/* Bytes that are not UTF-8, and those of characters that steer a terminal or reorder text, become \xNN. */
void put_printable(Buffer *out, const char *text, Controls controls);

/* The same as strings, for messages. */
const char *printable(Arena *arena, const char *text);
const char *grouped(Arena *arena, uint64_t value);
/* The count and the noun that suits it. */
const char *quantity(Arena *arena, uint64_t count, const char *one, const char *many);

/* Arguments, each ending in a zero, as one would type them to a shell. Not yet printable. */
const char *command_line(Arena *arena, Slice arguments);

#endif
