/* memtrace_writer.h: write the traces that inlay/memtrace.h reads.
 *
 * Which site runs next, and each address, are written as the error of a guess, which is mostly 0. The two go in
 * separate streams, since each repeats in its own way, and zstd does the rest. All threads share the streams and the
 * sites' numbers, so memory does not grow with the threads that have come and gone. */
#ifndef INLAY_TOOLS_MEMTRACE_WRITER_H
#define INLAY_TOOLS_MEMTRACE_WRITER_H

#include "lookup.h"

#include <inlay/memtrace.h>
#include <inlay/results.h>

enum { LONGEST_MODULE_PATH = 4096, LONGEST_ITEM = 2 * LONGEST_MODULE_PATH, TRACE_COMPRESSION_LEVEL = 1 };

typedef struct {
    FILE *file;
    ZSTD_CCtx *compressor;
    bool has_failed; /* to compress; the file keeps its own errors */
    uint64_t size;   /* of the file so far */
    InlayTraceSite_ *sites;
    size_t site_count, site_capacity;
    uint32_t *free_numbers;
    size_t free_count, free_capacity;
    uint32_t module_count, last_site;
    uint64_t last_address;
    uint8_t *ends[INLAY_TRACE_STREAMS_];
    uint8_t streams[INLAY_TRACE_STREAMS_][INLAY_TRACE_CHUNK_];
    uint8_t frame[sizeof(uint32_t) + ZSTD_COMPRESSBOUND(INLAY_TRACE_CHUNK_)];
} TraceWriter;

static inline TraceWriter *begin_trace(FILE *file)
{
    TraceWriter *writer = zeroed(1, sizeof *writer);
    writer->file = file;
    writer->compressor = allocated(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, TRACE_COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, true);
    for (size_t i = 0; i < INLAY_TRACE_STREAMS_; i++)
        writer->ends[i] = writer->streams[i];
    writer->size = fwrite(INLAY_TRACE_MAGIC_, 1, strlen(INLAY_TRACE_MAGIC_), file);
    return writer;
}

static inline size_t stream_size(const TraceWriter *writer, size_t stream)
{
    return (size_t)(writer->ends[stream] - writer->streams[stream]);
}

static inline void write_chunk(TraceWriter *writer)
{
    for (size_t i = 0; i < INLAY_TRACE_STREAMS_; i++) {
        size_t size =
            ZSTD_compress2(writer->compressor, writer->frame + sizeof(uint32_t),
                           sizeof writer->frame - sizeof(uint32_t), writer->streams[i], stream_size(writer, i));
        writer->ends[i] = writer->streams[i];
        writer->has_failed |= ZSTD_isError(size);
        if (writer->has_failed)
            continue;
        for (size_t byte = 0; byte < sizeof(uint32_t); byte++)
            writer->frame[byte] = (uint8_t)(size >> 8 * byte);
        writer->size += fwrite(writer->frame, 1, sizeof(uint32_t) + size, writer->file);
    }
}

static inline uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

static inline void put_field(TraceWriter *writer, uint64_t number)
{
    writer->ends[INLAY_TRACE_ITEMS_] = put_number(writer->ends[INLAY_TRACE_ITEMS_], number);
}

/* An item and its addresses lie within one chunk. */
static inline void begin_item(TraceWriter *writer, uint64_t item)
{
    if (stream_size(writer, INLAY_TRACE_ITEMS_) > INLAY_TRACE_CHUNK_ - LONGEST_ITEM ||
        stream_size(writer, INLAY_TRACE_ADDRESSES_) > INLAY_TRACE_CHUNK_ - LONGEST_ITEM)
        write_chunk(writer);
    put_field(writer, item);
}

/* Says whose references follow. */
static inline void write_context(TraceWriter *writer, const InlayReference *context)
{
    begin_item(writer, INLAY_TRACE_CONTEXT_);
    put_field(writer, context->thread);
    put_field(writer, context->process);
    put_field(writer, context->sample);
    put_field(writer, context->is_warmup);
}

/* Gives its number. */
static inline uint32_t write_module(TraceWriter *writer, const char *path)
{
    size_t length = strnlen(path, LONGEST_MODULE_PATH);
    begin_item(writer, INLAY_TRACE_MODULE_);
    put_field(writer, length);
    writer->ends[INLAY_TRACE_ITEMS_] = mempcpy(writer->ends[INLAY_TRACE_ITEMS_], path, length);
    return writer->module_count++;
}

/* Gives its number, and takes over its operands, which come from malloc. The model's members must be 0. */
static inline uint32_t write_site(TraceWriter *writer, InlayTraceSite_ site)
{
    uint32_t number = writer->free_count ? writer->free_numbers[--writer->free_count] : (uint32_t)writer->site_count++;
    writer->sites = with_room(writer->sites, &writer->site_capacity, number, sizeof site);
    writer->sites[number] = site;
    begin_item(writer, INLAY_TRACE_SITE_);
    put_field(writer, number);
    put_field(writer, site.module);
    put_field(writer, site.count);
    put_field(writer, site.module_address);
    put_field(writer, site.pc - site.module_address);
    for (const InlayTraceOperand_ *operand = site.operands; operand < site.operands + site.count; operand++) {
        put_field(writer, (uint64_t)operand->size << 2 | operand->kind);
        put_field(writer, inlay_trace_fold_((uint64_t)operand->offset));
    }
    return number;
}

/* Each site must be released before the end. A later one can then have its number. */
static inline void release_site(TraceWriter *writer, uint32_t number)
{
    free(writer->sites[number].operands);
    writer->free_numbers = with_room(writer->free_numbers, &writer->free_capacity, writer->free_count, sizeof number);
    writer->free_numbers[writer->free_count++] = number;
}

/* `values` has the address of each operand, followed by its size if that varies. */
static inline void write_run(TraceWriter *writer, uint32_t number, const InlayWord *values)
{
    InlayTraceSite_ *before = &writer->sites[writer->last_site];
    begin_item(writer, before->follower == number ? INLAY_TRACE_AS_BEFORE_ : INLAY_TRACE_FIRST_RUN_ + (uint64_t)number);
    writer->last_site = before->follower = number;

    uint8_t *at = writer->ends[INLAY_TRACE_ADDRESSES_];
    uint64_t previous = writer->last_address;
    InlayTraceOperand_ *operand = writer->sites[number].operands;
    for (const InlayTraceOperand_ *end = operand + writer->sites[number].count; operand < end; operand++) {
        uint64_t address = *values++;
        if (!operand->size) {
            at = put_number(at, *values);
            if (!*values++)
                continue;
        }
        uint64_t error = address - inlay_trace_guess_(operand, previous);
        inlay_trace_learn_(operand, previous, address);
        at = put_number(at, inlay_trace_fold_(error));
        previous = address;
    }
    writer->ends[INLAY_TRACE_ADDRESSES_] = at;
    writer->last_address = previous;
}

/* Frees the writer, and gives the size of the trace; or 0 if it could not be compressed. An empty chunk ends it. */
static inline uint64_t end_trace(TraceWriter *writer)
{
    if (stream_size(writer, INLAY_TRACE_ITEMS_))
        write_chunk(writer);
    write_chunk(writer);
    uint64_t size = writer->has_failed ? 0 : writer->size;
    ZSTD_freeCCtx(writer->compressor);
    free(writer->sites);
    free(writer->free_numbers);
    free(writer);
    return size;
}

#endif
