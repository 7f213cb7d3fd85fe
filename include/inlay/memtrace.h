/* inlay/memtrace.h: read a trace from the tool `memtrace`. It needs nothing else of Inlay; link with -lzstd.
 *
 *     InlayTrace *trace = inlay_trace_open("app.prof.memtrace");
 *     InlayReference reference;
 *     while (inlay_trace_next(trace, &reference))
 *         inlay_trace_print(stdout, &reference);
 *     if (inlay_trace_error(trace))
 *         fprintf(stderr, "%s\n", inlay_trace_error(trace));
 *     inlay_trace_close(trace);
 *
 * Names that end in an underscore are Inlay's own. docs/tools/memtrace.md describes the format. */
#ifndef INLAY_MEMTRACE_H
#define INLAY_MEMTRACE_H

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

typedef enum { INLAY_READ = 1, INLAY_WRITE = 2, INLAY_MODIFY = 3 } InlayAccess;

typedef struct {
    uint64_t address, size; /* of the data, in bytes */
    InlayAccess kind;
    uint64_t pc;             /* of the instruction, in the process */
    const char *module;      /* the path of its file; valid until the trace is closed */
    uint64_t module_address; /* its address in that file */
    uint32_t thread, process;
    uint64_t sample; /* the number of the sample or interval, if the trace is of samples */
    bool is_warmup;  /* it comes before that sample */
} InlayReference;

typedef struct InlayTrace InlayTrace;

/* NULL only if memory has run out, which the other functions treat as any other failure. */
static inline InlayTrace *inlay_trace_open(const char *path);
/* False at the end, or after a failure. Each thread's references come in order, in runs between those of others. */
static inline bool inlay_trace_next(InlayTrace *trace, InlayReference *reference);
/* NULL if nothing has failed. */
static inline const char *inlay_trace_error(const InlayTrace *trace);
static inline void inlay_trace_close(InlayTrace *trace);

/* Writes a line: the thread, R, W or M, the instruction's address, the data's, and the size. */
static inline void inlay_trace_print(FILE *out, const InlayReference *reference)
{
    static const char letters[] = "?RWM";
    (void)fprintf(out, "%" PRIu32 " %c 0x%" PRIx64 " 0x%" PRIx64 " %" PRIu64 "\n", reference->thread,
                  letters[reference->kind], reference->pc, reference->address, reference->size);
}

/* The format, and the model that the writer and the reader both keep. */

#define INLAY_TRACE_MAGIC_ "INLAYMT1"

enum { INLAY_TRACE_ITEMS_, INLAY_TRACE_ADDRESSES_, INLAY_TRACE_STREAMS_ };
enum { INLAY_TRACE_CHUNK_ = 1 << 22, INLAY_TRACE_OPERANDS_ = 31 };
enum { INLAY_TRACE_AS_BEFORE_, INLAY_TRACE_CONTEXT_, INLAY_TRACE_MODULE_, INLAY_TRACE_SITE_, INLAY_TRACE_FIRST_RUN_ };

typedef struct {
    uint64_t last, stride; /* its own last address, and the step to that */
    uint64_t gap;          /* from the reference before it, last time */
    int32_t offset;        /* of its instruction, from the site */
    uint16_t size;         /* 0 if it varies */
    uint8_t kind;
    uint8_t method; /* which guess was best last time */
} InlayTraceOperand_;

/* A stretch of code, whose references are always made together. */
typedef struct {
    uint64_t pc, module_address;
    uint32_t module;
    uint32_t follower; /* the site that ran after it last time */
    uint32_t count;
    InlayTraceOperand_ *operands;
} InlayTraceSite_;

/* Turns a difference of either sign into a small number. */
static inline uint64_t inlay_trace_fold_(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t inlay_trace_unfold_(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

static inline uint64_t inlay_trace_guess_(const InlayTraceOperand_ *operand, uint64_t previous)
{
    return operand->method ? previous + operand->gap : operand->last + operand->stride;
}

static inline void inlay_trace_learn_(InlayTraceOperand_ *operand, uint64_t previous, uint64_t address)
{
    uint64_t stride = address - operand->last, gap = address - previous;
    operand->method = inlay_trace_fold_(gap - operand->gap) <= inlay_trace_fold_(stride - operand->stride);
    operand->last = address;
    operand->stride = stride;
    operand->gap = gap;
}

/* The reader. */

typedef struct {
    size_t at, size;
    unsigned char bytes[INLAY_TRACE_CHUNK_];
} InlayTraceStream_;

struct InlayTrace {
    FILE *file;
    char path[1024], error[1280];
    bool has_ended;
    char **modules;
    InlayTraceSite_ *sites;
    size_t module_count, site_count;
    uint32_t site, operands_left; /* the site that is running, or ran last */
    InlayReference reference;     /* the last one */
    InlayTraceStream_ streams[INLAY_TRACE_STREAMS_];
    unsigned char frame[ZSTD_COMPRESSBOUND(INLAY_TRACE_CHUNK_)];
};

static inline bool inlay_trace_fail_(InlayTrace *trace, const char *cause)
{
    if (!trace->error[0])
        (void)snprintf(trace->error, sizeof trace->error, "%s: %.200s", trace->path, cause);
    trace->has_ended = true;
    return false;
}

static inline bool inlay_trace_damaged_(InlayTrace *trace)
{
    return inlay_trace_fail_(trace, "the trace is damaged or cut short; record it again");
}

static inline bool inlay_trace_read_chunk_(InlayTrace *trace)
{
    for (InlayTraceStream_ *stream = trace->streams; stream < trace->streams + INLAY_TRACE_STREAMS_; stream++) {
        unsigned char head[4];
        if (fread(head, sizeof head, 1, trace->file) != 1)
            return inlay_trace_damaged_(trace);
        size_t size = head[0] | (size_t)head[1] << 8 | (size_t)head[2] << 16 | (size_t)head[3] << 24;
        if (!size || size > sizeof trace->frame || fread(trace->frame, size, 1, trace->file) != 1)
            return inlay_trace_damaged_(trace);
        stream->at = 0;
        stream->size = ZSTD_decompress(stream->bytes, sizeof stream->bytes, trace->frame, size);
        if (ZSTD_isError(stream->size))
            return inlay_trace_damaged_(trace);
    }
    trace->has_ended = !trace->streams[INLAY_TRACE_ITEMS_].size;
    return !trace->has_ended;
}

static inline uint64_t inlay_trace_number_(InlayTrace *trace, int from)
{
    InlayTraceStream_ *stream = &trace->streams[from];
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && stream->at < stream->size; shift += 7) {
        unsigned byte = stream->bytes[stream->at++];
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return inlay_trace_damaged_(trace);
}

static inline uint64_t inlay_trace_item_(InlayTrace *trace)
{
    return inlay_trace_number_(trace, INLAY_TRACE_ITEMS_);
}

/* Makes room for one more item, in an array whose capacity is the next power of two. */
static inline void *inlay_trace_grow_(void *items, size_t count, size_t item_size)
{
    return count & (count - 1) ? items : realloc(items, (count ? 2 * count : 1) * item_size);
}

static inline bool inlay_trace_read_module_(InlayTrace *trace)
{
    InlayTraceStream_ *items = &trace->streams[INLAY_TRACE_ITEMS_];
    uint64_t length = inlay_trace_item_(trace);
    if (length > items->size - items->at)
        return inlay_trace_damaged_(trace);
    char **modules = (char **)inlay_trace_grow_(trace->modules, trace->module_count, sizeof *modules);
    trace->modules = modules ? modules : trace->modules;
    char *path = modules ? (char *)calloc((size_t)length + 1, 1) : NULL;
    if (!path)
        return inlay_trace_fail_(trace, "out of memory");
    modules[trace->module_count++] = (char *)memcpy(path, items->bytes + items->at, (size_t)length);
    items->at += (size_t)length;
    return true;
}

static inline bool inlay_trace_read_site_(InlayTrace *trace)
{
    uint64_t number = inlay_trace_item_(trace), module = inlay_trace_item_(trace), count = inlay_trace_item_(trace);
    if (number > trace->site_count || module >= trace->module_count || count - 1 >= INLAY_TRACE_OPERANDS_)
        return inlay_trace_damaged_(trace);
    if (number == trace->site_count) {
        InlayTraceSite_ *sites = (InlayTraceSite_ *)inlay_trace_grow_(trace->sites, trace->site_count, sizeof *sites);
        if (!sites)
            return inlay_trace_fail_(trace, "out of memory");
        trace->sites = sites;
        sites[trace->site_count++].operands = NULL;
    }
    InlayTraceSite_ *site = &trace->sites[number];
    free(site->operands);
    site->operands = (InlayTraceOperand_ *)calloc((size_t)count, sizeof *site->operands);
    if (!site->operands)
        return inlay_trace_fail_(trace, "out of memory");
    site->module = (uint32_t)module;
    site->count = (uint32_t)count;
    site->follower = 0;
    site->module_address = inlay_trace_item_(trace);
    site->pc = site->module_address + inlay_trace_item_(trace);
    for (InlayTraceOperand_ *operand = site->operands; operand < site->operands + count; operand++) {
        uint64_t shape = inlay_trace_item_(trace);
        operand->kind = shape & INLAY_MODIFY;
        operand->size = (uint16_t)(shape >> 2);
        operand->offset = (int32_t)inlay_trace_unfold_(inlay_trace_item_(trace));
    }
    return true;
}

static inline void inlay_trace_read_context_(InlayTrace *trace)
{
    trace->reference.thread = (uint32_t)inlay_trace_item_(trace);
    trace->reference.process = (uint32_t)inlay_trace_item_(trace);
    trace->reference.sample = inlay_trace_item_(trace);
    trace->reference.is_warmup = inlay_trace_item_(trace) != 0;
}

static inline bool inlay_trace_begin_run_(InlayTrace *trace, uint64_t item)
{
    if (!trace->site_count || (item != INLAY_TRACE_AS_BEFORE_ && item - INLAY_TRACE_FIRST_RUN_ >= trace->site_count))
        return inlay_trace_damaged_(trace);
    InlayTraceSite_ *before = &trace->sites[trace->site];
    if (item != INLAY_TRACE_AS_BEFORE_)
        before->follower = (uint32_t)(item - INLAY_TRACE_FIRST_RUN_);
    trace->site = before->follower;
    trace->operands_left = trace->sites[trace->site].count;
    return true;
}

static inline void inlay_trace_read_item_(InlayTrace *trace)
{
    const InlayTraceStream_ *items = &trace->streams[INLAY_TRACE_ITEMS_];
    if (items->at == items->size && !inlay_trace_read_chunk_(trace))
        return;
    uint64_t item = inlay_trace_item_(trace);
    if (item == INLAY_TRACE_CONTEXT_)
        inlay_trace_read_context_(trace);
    else if (item == INLAY_TRACE_MODULE_)
        inlay_trace_read_module_(trace);
    else if (item == INLAY_TRACE_SITE_)
        inlay_trace_read_site_(trace);
    else
        inlay_trace_begin_run_(trace, item);
}

/* False if the operand touched nothing this time. */
static inline bool inlay_trace_read_reference_(InlayTrace *trace)
{
    const InlayTraceSite_ *site = &trace->sites[trace->site];
    InlayTraceOperand_ *operand = &site->operands[site->count - trace->operands_left--];
    InlayReference *reference = &trace->reference;
    reference->size = operand->size ? operand->size : inlay_trace_number_(trace, INLAY_TRACE_ADDRESSES_);
    if (!reference->size)
        return false;
    uint64_t previous = reference->address, error = inlay_trace_number_(trace, INLAY_TRACE_ADDRESSES_);
    reference->address = inlay_trace_guess_(operand, previous) + inlay_trace_unfold_(error);
    inlay_trace_learn_(operand, previous, reference->address);
    reference->kind = (InlayAccess)operand->kind;
    reference->pc = site->pc + (uint64_t)operand->offset;
    reference->module = trace->modules[site->module];
    reference->module_address = site->module_address + (uint64_t)operand->offset;
    return !trace->has_ended;
}

static inline InlayTrace *inlay_trace_open(const char *path)
{
    InlayTrace *trace = (InlayTrace *)calloc(1, sizeof *trace);
    if (!trace)
        return NULL;
    (void)snprintf(trace->path, sizeof trace->path, "%s", path);
    char magic[sizeof INLAY_TRACE_MAGIC_ - 1];
    trace->file = fopen(path, "rb");
    if (!trace->file)
        inlay_trace_fail_(trace, strerror(errno));
    else if (fread(magic, sizeof magic, 1, trace->file) != 1 || memcmp(magic, INLAY_TRACE_MAGIC_, sizeof magic) != 0)
        inlay_trace_fail_(trace, "is not a trace that this version can read; name the profile's .memtrace file");
    return trace;
}

static inline bool inlay_trace_next(InlayTrace *trace, InlayReference *reference)
{
    while (trace && !trace->has_ended) {
        if (!trace->operands_left) {
            inlay_trace_read_item_(trace);
        } else if (inlay_trace_read_reference_(trace)) {
            *reference = trace->reference;
            return true;
        }
    }
    return false;
}

static inline const char *inlay_trace_error(const InlayTrace *trace)
{
    if (!trace)
        return "out of memory";
    return trace->error[0] ? trace->error : NULL;
}

static inline void inlay_trace_close(InlayTrace *trace)
{
    if (!trace)
        return;
    for (size_t i = 0; i < trace->module_count; i++)
        free(trace->modules[i]);
    for (size_t i = 0; i < trace->site_count; i++)
        free(trace->sites[i].operands);
    free(trace->modules);
    free(trace->sites);
    if (trace->file)
        (void)fclose(trace->file);
    free(trace);
}

#endif
