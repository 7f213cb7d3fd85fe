/* frames.c: write .eh_frame and its index.
 *
 * Debuggers read just one such section, and a stack can hold original addresses too, so the new one describes all
 * the code in the file. */
#include "rewrite/frames.h"

#include "base/sorted.h"

#include <dwarf.h>

enum { ENCODING = DW_EH_PE_pcrel | DW_EH_PE_sdata4, ENTRY_ALIGNMENT = 4 };

typedef struct {
    uint64_t address, entry;
} IndexRow;

typedef struct {
    Buffer *out;
    uint64_t address; /* of the buffer */
    Arena scratch;
    VEC(IndexRow) index;
} Writer;

/* The new frame of each region. */
typedef struct {
    const Translation *translation;
    Slice *programs;
} Batch;

static void put_address(Writer *writer, uint64_t address)
{
    put_uint(writer->out, address ? address - (writer->address + writer->out->size) : 0, 4);
}

static size_t open_entry(Writer *writer)
{
    put_uint(writer->out, 0, 4);
    return writer->out->size - 4;
}

static void close_entry(Writer *writer, size_t start, Slice program)
{
    put_bytes(writer->out, program.data, program.size);
    put_padding(writer->out, ENTRY_ALIGNMENT);
    store_uint(writer->out->data + start, writer->out->size - start - 4, 4);
}

static bool has_handlers(const FrameKind *kind)
{
    return kind->handlers_encoding != DW_EH_PE_omit;
}

static size_t put_kind(Writer *writer, const FrameKind *kind)
{
    Buffer *out = writer->out;
    size_t start = open_entry(writer);
    put_uint(out, 0, 4);
    put_u8(out, 1);
    put_string(out, arena_printf(&writer->scratch, "z%s%sR%s%s%s", kind->personality ? "P" : "",
                                 has_handlers(kind) ? "L" : "", kind->is_signal_frame ? "S" : "",
                                 kind->uses_second_key ? "B" : "", kind->has_tagged_stack ? "G" : ""));
    put_uleb(out, kind->code_alignment);
    put_sleb(out, kind->data_alignment);
    put_u8(out, (unsigned)kind->return_register);
    put_uleb(out, (kind->personality ? 5U : 0U) + has_handlers(kind) + 1);
    if (kind->personality) {
        put_u8(out, ENCODING | (kind->personality_is_indirect ? DW_EH_PE_indirect : 0));
        put_address(writer, kind->personality);
    }
    if (has_handlers(kind))
        put_u8(out, ENCODING);
    put_u8(out, ENCODING);
    close_entry(writer, start, kind->program);
    return start;
}

static void put_frame(Writer *writer, const UnwindTable *table, const size_t *kind_offsets, const Frame *frame)
{
    Buffer *out = writer->out;
    size_t start = open_entry(writer);
    VEC_PUSH(&writer->scratch, writer->index, (IndexRow){frame->address, writer->address + start});
    put_uint(out, out->size - kind_offsets[frame->kind], 4);
    put_address(writer, frame->address);
    put_uint(out, frame->size, 4);
    put_uleb(out, has_handlers(&table->kinds.items[frame->kind]) ? 4 : 0);
    if (has_handlers(&table->kinds.items[frame->kind]))
        put_address(writer, frame->handlers);
    close_entry(writer, start, frame->program);
}

/* Gives the offsets of the table's kinds. */
static size_t *put_table(Writer *writer, const UnwindTable *table, uint64_t bias)
{
    size_t *kind_offsets = ARENA_NEW(&writer->scratch, size_t, table->kinds.count);
    for (size_t i = 0; i < table->kinds.count; i++)
        kind_offsets[i] = put_kind(writer, &table->kinds.items[i]);
    VEC_EACH (frame, table->frames) {
        Frame moved = *frame;
        moved.address += bias;
        if (!frame->is_debug_only)
            put_frame(writer, table, kind_offsets, &moved);
    }
    return kind_offsets;
}

static void put_index(Writer *writer, size_t frames)
{
    Buffer *out = writer->out;
    uint64_t start = writer->address + out->size;
    put_bytes(out, (const uint8_t[]){1, ENCODING, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4}, 4);
    put_address(writer, writer->address + frames);
    put_uint(out, writer->index.count, 4);
    VEC_SORT(writer->index);
    VEC_EACH (row, writer->index) {
        put_uint(out, row->address - start, 4);
        put_uint(out, row->entry - start, 4);
    }
}

static const Frame *frame_of(const Translation *translation, size_t region)
{
    const Flow *flow = translation->flow;
    return translation->regions[region].code.size ? frame_at(flow->unwind, flow->regions.items[region].address) : NULL;
}

static void translate_frame(void *context, size_t region, Arena *kept, Arena *scratch)
{
    const Batch *batch = context;
    const Frame *frame = frame_of(batch->translation, region);
    Buffer program = {.arena = scratch};
    if (frame)
        put_frame_program(scratch, &program, batch->translation, &batch->translation->regions[region], frame);
    batch->programs[region] = (Slice){arena_copy(kept, program.data, program.size), program.size};
}

FrameTables put_frame_tables(Buffer *out, uint64_t address, const FrameSources *sources)
{
    const Translation *translation = sources->translation;
    const Flow *flow = translation->flow;
    Writer writer = {out, .address = address};
    Workers workers = {0};
    Batch batch = {translation, ARENA_NEW(&writer.scratch, Slice, flow->regions.count)};
    workers_run(&workers, flow->regions.count, translate_frame, &batch);

    VEC(Frame) copies = {0};
    for (size_t id = 0; id < flow->regions.count; id++) {
        const Frame *frame = frame_of(translation, id);
        const RegionCode *region = &translation->regions[id];
        if (!frame)
            continue;
        VEC_PUSH(&writer.scratch, copies,
                 (Frame){sources->copy + region->offset, region->code.size, frame->handlers ? address + out->size : 0,
                         batch.programs[id], .kind = frame->kind});
        Arena scratch = {0};
        if (frame->handlers)
            put_call_sites(&scratch, out, address, sources, region, frame);
        arena_free(&scratch);
    }
    put_padding(out, flow->image->word_size);

    FrameTables tables = {.frames = out->size};
    const size_t *kind_offsets = put_table(&writer, flow->unwind, 0);
    put_table(&writer, sources->runtime, sources->runtime_address);
    VEC_EACH (frame, copies)
        put_frame(&writer, flow->unwind, kind_offsets, frame);
    put_uint(out, 0, 4);
    tables.index = out->size;
    put_index(&writer, tables.frames);
    workers_free(&workers);
    arena_free(&writer.scratch);
    return tables;
}

bool can_translate_frames(const Flow *flow)
{
    bool is_understood = !flow->unwind->is_incomplete && !flow->has_unreadable_handlers;
    for (size_t i = 0; is_understood && i < flow->unwind->frames.count; i++) {
        Arena scratch = {0};
        FrameRows rows;
        is_understood = read_frame_rows(&scratch, flow->unwind, &flow->unwind->frames.items[i], &rows);
        arena_free(&scratch);
    }
    return is_understood;
}
