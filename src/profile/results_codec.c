/* results_codec.c: results as bytes, and back. docs/profile-format.md has the layout.
 *
 * Each part is a frame of its own, so that the summary of a run can read the notes without the rest. A long part is
 * several, since the content of a frame is limited. Decoding adds each item as a tool would, which checks it. */
#include "profile/frame.h"
#include "profile/map_streams.h"
#include "profile/results.h"

typedef enum { PART_NOTES, PART_METRICS, PART_POINTS, PART_CONTEXTS, PART_SPANS, PART_TABLE, PART_ROWS } PartKind;

enum { FULL_PART = 4 << 20 };

/* Numbers are stored as differences from these, which start from zero in each part. */
typedef struct {
    uint64_t call, address, start;
} Previous;

typedef struct {
    Buffer out, part;
    PartKind kind;
    Previous previous;
} Encoder;

static void end_part(Encoder *encoder)
{
    if (encoder->part.size) {
        Arena scratch = {0};
        put_uleb(&encoder->out, encoder->kind);
        ContentKind content = encoder->kind == PART_SPANS ? CONTENT_TIMES : CONTENT_NUMBERS;
        put_sized(&encoder->out, frame_compress(&scratch, content, &encoder->part, 1));
        arena_free(&scratch);
    }
    encoder->part.size = 0;
    encoder->previous = (Previous){0};
}

/* Gives the buffer for an item of this kind. */
static Buffer *start_item(Encoder *encoder, PartKind kind)
{
    if (kind != encoder->kind || encoder->part.size >= FULL_PART)
        end_part(encoder);
    encoder->kind = kind;
    return &encoder->part;
}

/* One more, so that UINT32_MAX, which means none, takes one byte. */
static void put_id(Buffer *out, uint32_t id)
{
    put_uleb(out, id + 1U);
}

static uint32_t get_id(Reader *in)
{
    return get_below(in, UINT64_MAX) - 1;
}

static void put_change(Buffer *out, uint64_t value, uint64_t *previous)
{
    put_sleb(out, (int64_t)(value - *previous));
    *previous = value;
}

static uint64_t get_change(Reader *in, uint64_t *previous)
{
    return *previous += (uint64_t)get_sleb(in);
}

static void put_place(Buffer *out, InlayPlace place, uint64_t *previous)
{
    put_id(out, place.module);
    put_change(out, place.address, previous);
}

static InlayPlace get_place(Reader *in, uint64_t *previous)
{
    uint32_t module = get_id(in);
    return (InlayPlace){module, get_change(in, previous)};
}

static void encode_points(Encoder *encoder, const Results *results)
{
    for (size_t i = 0; i < results->points.count; i++) {
        Buffer *out = start_item(encoder, PART_POINTS);
        put_id(out, results->points.items[i].thread);
        put_place(out, results->points.items[i].place, &encoder->previous.address);
        VEC_EACH (metric, results->metrics)
            put_uleb(out, metric->is_by_function ? 0 : value_of(&metric->at_points, i));
    }
}

static void decode_point(Reader *in, Results *results, Previous *previous)
{
    uint32_t thread = get_id(in);
    uint32_t point = results_point(results, (ResultPoint){get_place(in, &previous->address), thread});
    for (uint32_t metric = 0; metric < results->metrics.count; metric++)
        results_add_at_point(results, metric, point, get_number(in));
}

static void encode_contexts(Encoder *encoder, const Results *results)
{
    for (size_t i = 0; i < results->contexts.count; i++) {
        const ResultContext *context = &results->contexts.items[i];
        Buffer *out = start_item(encoder, PART_CONTEXTS);
        put_id(out, context->thread);
        put_uleb(out, context->caller == NO_CONTEXT ? 0 : i - context->caller);
        put_place(out, context->call, &encoder->previous.call);
        put_place(out, context->function, &encoder->previous.address);
        VEC_EACH (metric, results->metrics)
            put_uleb(out, value_of(&metric->in_contexts, i));
    }
}

static void decode_context(Reader *in, Results *results, Previous *previous)
{
    uint32_t id = (uint32_t)results->contexts.count;
    ResultContext context = {.thread = get_id(in)};
    uint32_t distance = get_below(in, (uint64_t)id + 1);
    context.caller = distance ? id - distance : NO_CONTEXT;
    context.call = get_place(in, &previous->call);
    context.function = get_place(in, &previous->address);
    VEC_PUSH(results->arena, results->contexts, context);
    for (uint32_t metric = 0; metric < results->metrics.count; metric++)
        results_add_in_context(results, metric, id, get_number(in));
}

static void encode_span(Encoder *encoder, const ResultSpan *span)
{
    Buffer *out = start_item(encoder, PART_SPANS);
    put_id(out, span->thread);
    put_place(out, span->function, &encoder->previous.address);
    put_uleb(out, span->depth);
    put_change(out, span->start, &encoder->previous.start);
    put_uleb(out, span->duration);
}

static void decode_span(Reader *in, Results *results, Previous *previous)
{
    ResultSpan span = {.thread = get_id(in)};
    span.function = get_place(in, &previous->address);
    span.depth = get_below(in, UINT64_MAX);
    span.start = get_change(in, &previous->start);
    span.duration = get_number(in);
    VEC_PUSH(results->arena, results->spans, span);
}

static void encode_row(Encoder *encoder, const ResultTable *table, const InlayCell *cells)
{
    Buffer *out = start_item(encoder, PART_ROWS);
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.items[i].type == INLAY_COLUMN_TEXT)
            put_string(out, cells[i].text);
        else if (table->columns.items[i].type == INLAY_COLUMN_PLACE)
            put_place(out, cells[i].place, &encoder->previous.address);
        else
            put_uleb(out, cells[i].number);
    }
}

static void decode_row(Reader *in, Results *results, Previous *previous)
{
    if (!results->tables.count) {
        in->failed = true;
        return;
    }
    ResultTable *table = VEC_LAST(results->tables);
    InlayCell cells[MOST_RESULT_COLUMNS];
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.items[i].type == INLAY_COLUMN_TEXT)
            cells[i].text = get_string(in);
        else if (table->columns.items[i].type == INLAY_COLUMN_PLACE)
            cells[i].place = get_place(in, &previous->address);
        else
            cells[i].number = get_number(in);
    }
    results_add_row(results, table, cells);
}

static void encode_table(Encoder *encoder, const ResultTable *table)
{
    Buffer *out = start_item(encoder, PART_TABLE);
    put_string(out, table->name);
    put_string(out, table->summary);
    put_uleb(out, table->columns.count);
    VEC_EACH (column, table->columns) {
        put_string(out, column->name);
        put_uleb(out, column->type);
    }
    for (size_t first = 0; first < table->cells.count; first += table->columns.count)
        encode_row(encoder, table, &table->cells.items[first]);
}

static void decode_table(Reader *in, Results *results, __attribute__((unused)) Previous *previous)
{
    const char *name = get_string(in), *summary = get_string(in);
    InlayColumn columns[MOST_RESULT_COLUMNS];
    size_t count = get_below(in, MOST_RESULT_COLUMNS + 1), tables_before = results->tables.count;
    for (size_t i = 0; i < count; i++) {
        columns[i].name = get_string(in);
        columns[i].type = (InlayColumnType)get_below(in, INLAY_COLUMN_PLACE + 1);
    }
    results_table(results, name, summary, columns, count);
    in->failed |= results->tables.count == tables_before;
}

static void decode_metric(Reader *in, Results *results, __attribute__((unused)) Previous *previous)
{
    const char *name = get_string(in);
    size_t id = results->metrics.count;
    in->failed |= results_metric(results, name, (InlayCombination)get_below(in, INLAY_MAXIMUM + 1)) != id;
    in->failed |= id == MOST_RESULT_COLUMNS;
}

static void decode_note(Reader *in, Results *results, __attribute__((unused)) Previous *previous)
{
    results_note(results, get_string(in));
}

Slice results_encode(Arena *arena, const Results *results)
{
    Arena scratch = {0};
    Encoder encoder = {.out.arena = arena, .part.arena = &scratch};
    VEC_EACH (note, results->notes)
        put_string(start_item(&encoder, PART_NOTES), *note);
    VEC_EACH (metric, results->metrics) {
        put_string(start_item(&encoder, PART_METRICS), metric->name);
        put_uleb(&encoder.part, metric->combination);
    }
    encode_points(&encoder, results);
    encode_contexts(&encoder, results);
    end_part(&encoder);
    put_bytes(&encoder.out, results->packed_spans.data, results->packed_spans.size);
    VEC_EACH (span, results->spans)
        encode_span(&encoder, span);
    VEC_EACH (table, results->tables)
        encode_table(&encoder, *table);
    end_part(&encoder);
    arena_free(&scratch);
    return buffer_slice(&encoder.out);
}

void results_pack_spans(Results *results)
{
    Arena scratch = {0};
    results->packed_spans.arena = results->arena;
    Encoder encoder = {.out = results->packed_spans, .part.arena = &scratch};
    VEC_EACH (span, results->spans)
        encode_span(&encoder, span);
    end_part(&encoder);
    results->packed_spans = encoder.out;
    results->spans.count = 0;
    arena_free(&scratch);
}

static bool decode_part(PartKind kind, Slice frame, Results *results)
{
    static void (*const decode_item[])(Reader *, Results *, Previous *) = {
        [PART_NOTES] = decode_note,       [PART_METRICS] = decode_metric, [PART_POINTS] = decode_point,
        [PART_CONTEXTS] = decode_context, [PART_SPANS] = decode_span,     [PART_TABLE] = decode_table,
        [PART_ROWS] = decode_row,
    };
    Arena scratch = {0};
    Previous previous = {0};
    Reader in = frame_open(&scratch, frame);
    while (!in.failed && reader_left(&in))
        decode_item[kind](&in, results, &previous);
    arena_free(&scratch);
    return !in.failed;
}

static bool decode_up_to(PartKind last, Slice encoded, Results *results)
{
    Reader in = reader_of(encoded);
    while (!in.failed && reader_left(&in)) {
        PartKind kind = (PartKind)get_below(&in, PART_ROWS + 1);
        Slice frame = get_sized(&in);
        in.failed |= kind <= last && !decode_part(kind, frame, results);
    }
    return !in.failed;
}

bool results_decode(Slice encoded, Results *results)
{
    return decode_up_to(PART_ROWS, encoded, results);
}

bool results_decode_outline(Slice encoded, Results *results)
{
    return decode_up_to(PART_POINTS, encoded, results);
}
