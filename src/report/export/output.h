/* output.h: small helpers for writing the exports. */
#ifndef INLAY_REPORT_EXPORT_OUTPUT_H
#define INLAY_REPORT_EXPORT_OUTPUT_H

#include "report/spell.h"

#include <jansson.h>

/* Writes what the buffer holds, and empties it. */
static inline void drain(Buffer *buffer, FILE *out)
{
    if (buffer->size)
        (void)fwrite(buffer->data, 1, buffer->size, out);
    buffer->size = 0;
}

/* Any bytes, as a printable string. The caller owns the reference. */
static inline json_t *json_printable(Arena *scratch, const char *text)
{
    return json_string(printable(scratch, text));
}

#endif
