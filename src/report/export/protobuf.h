/* protobuf.h: write the fields of a Protocol Buffers message. */
#ifndef INLAY_REPORT_EXPORT_PROTOBUF_H
#define INLAY_REPORT_EXPORT_PROTOBUF_H

#include "base/bytes.h"

enum { WIRE_VARINT = 0, WIRE_SIZED = 2, WIRE_TYPE_BITS = 3 };

static inline void put_number_field(Buffer *out, unsigned field, uint64_t value)
{
    put_uleb(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
    put_uleb(out, value);
}

/* Moves a string, a message or packed numbers from `content`, which is left empty for the next. */
static inline void put_sized_field(Buffer *out, unsigned field, Buffer *content)
{
    put_uleb(out, field << WIRE_TYPE_BITS | WIRE_SIZED);
    put_uleb(out, content->size);
    put_bytes(out, content->data, content->size);
    content->size = 0;
}

#endif
