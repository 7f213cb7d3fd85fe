/* map_graph.c: a region's graph as bytes.
 *
 * The usual block starts where the one before it ended, runs on into the one after it and jumps within its region.
 * That costs nothing to say; a block that differs has a byte of oddities. docs/profile-format.md has the layout. */
#include "profile/map.h"
#include "profile/map_streams.h"

enum { SHAPE_ENDING = 7, SHAPE_ENTRY = 8, SHAPE_COUNTED_SHIFT = 4 };

enum {
    ODD_ADDRESS = 1, /* it does not start where the block before it ended */
    ODD_NEXT = 2,    /* its ending has a `next`, and that is not the block after it */
    ODD_TAKEN = 4,   /* its ending has a `taken`, and that is outside the region */
    ODD_STUB = 8,    /* skips_stub */
    ODD_MODE = 16,   /* its mode is not that of the block before it, or 0 */
    ODD_SECOND_ENTRY = 32,
    ODD_ALL = 63,
};

enum { COUNTED_WITHIN = 1 << EDGE_ENTRY | 1 << EDGE_BODY, COUNTED_EXITS = 1 << EDGE_TAKEN | 1 << EDGE_NEXT };

static bool has_taken(Ending ending)
{
    return ending == END_JUMP || ending == END_BRANCH;
}

static bool has_next(Ending ending)
{
    return ending == END_FALL || ending == END_BRANCH;
}

/* An ending has `taken` and `next` edges or `leave` and `dispatch` edges, so the two pairs share two bits. */
static unsigned exit_shift(Ending ending)
{
    return has_taken(ending) || has_next(ending) ? 0 : EDGE_LEAVE - EDGE_TAKEN;
}

static uint64_t block_end(const RegionGraph *graph, const GraphBlock *block)
{
    return instruction_address(graph, block, block->instructions);
}

static bool mode_before(const RegionGraph *graph, uint32_t id)
{
    return id && graph->blocks.items[id - 1].mode;
}

void streams_join(Buffer *out, const GraphStreams *streams)
{
    for (size_t kind = 0; kind < STREAM_COUNT && streams->of[STREAM_OUTLINE].size; kind++)
        put_sized(out, streams->of[kind]);
}

GraphStreams streams_split(Slice graph)
{
    GraphStreams streams;
    Reader in = reader_of(graph);
    for (size_t kind = 0; kind < STREAM_COUNT; kind++)
        streams.of[kind] = get_sized(&in);
    return streams;
}

/* A block's index plus one, so that NO_BLOCK is 0. */
static void put_block_id(Buffer *out, uint32_t id)
{
    put_uleb(out, (uint32_t)(id + 1));
}

static uint32_t get_block_id(Reader *in, const RegionGraph *graph)
{
    return get_below(in, graph->blocks.count + 1) - 1;
}

static void encode_block(Buffer *streams, const RegionGraph *graph, uint32_t id, uint64_t usual_address)
{
    const GraphBlock *block = &graph->blocks.items[id];
    Buffer *outline = &streams[STREAM_OUTLINE];
    Ending ending = block->ending;
    unsigned counted = (block->counted & COUNTED_WITHIN) | (block->counted >> exit_shift(ending) & COUNTED_EXITS);
    unsigned odd = (block->address != usual_address ? ODD_ADDRESS : 0) |
                   (has_next(ending) && block->next != id + 1 ? ODD_NEXT : 0) |
                   (has_taken(ending) && block->taken == NO_BLOCK ? ODD_TAKEN : 0) |
                   (block->skips_stub ? ODD_STUB : 0) | (block->is_second_entry ? ODD_SECOND_ENTRY : 0) |
                   (block->mode != mode_before(graph, id) ? ODD_MODE : 0);

    put_u8(&streams[STREAM_SHAPES], ending | (block->is_entry ? SHAPE_ENTRY : 0) | counted << SHAPE_COUNTED_SHIFT);
    put_uleb(&streams[STREAM_SIZES], (uint64_t)block->instructions << 1 | (odd != 0));
    put_bytes(&streams[STREAM_LENGTHS], &graph->lengths.items[block->first], block->instructions);
    if (odd)
        put_u8(outline, odd);
    if (odd & ODD_ADDRESS)
        put_sleb(outline, (int64_t)(block->address - usual_address));
    if (odd & ODD_NEXT)
        put_block_id(outline, block->next);
    if (ending == END_DISPATCH)
        put_uleb(outline, block->table);
    /* Not as a difference: calls to one function then have the same bytes everywhere. */
    if (ending == END_CALL || odd & ODD_TAKEN)
        put_uleb(&streams[STREAM_TARGETS], block->target);
    else if (has_taken(ending))
        put_sleb(&streams[STREAM_JUMPS], (int64_t)block->taken - id);
}

static void encode_case(Buffer *out, const GraphCase *choice, const GraphCase *previous)
{
    bool is_outside = choice->block == NO_BLOCK;
    put_uleb(out, (uint64_t)(choice->table - previous->table) << 2 | (unsigned)is_outside << 1 | choice->counted);
    if (is_outside)
        put_uleb(out, choice->address);
    else
        put_sleb(out, (int32_t)(choice->block - previous->block));
}

void map_encode_graph(Buffer *out, const RegionGraph *graph, uint64_t address)
{
    Arena scratch = {0};
    Buffer streams[STREAM_COUNT];
    buffers_start(&scratch, streams, STREAM_COUNT);

    Buffer *outline = &streams[STREAM_OUTLINE];
    uint64_t start = graph->blocks.count ? graph->blocks.items[0].address : address;
    put_sleb(outline, (int64_t)(start - address));
    put_uleb(outline, graph->table_count);
    put_uleb(outline, graph->cases.count);

    uint64_t end = start, farthest = start;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        encode_block(streams, graph, id, end);
        end = block_end(graph, &graph->blocks.items[id]);
        farthest = end > farthest ? end : farthest;
    }
    for (size_t i = 0; i < graph->cases.count; i++)
        encode_case(outline, &graph->cases.items[i], i ? &graph->cases.items[i - 1] : &(GraphCase){0});

    /* The span's size comes first, but is known last. */
    Buffer whole_outline = {.arena = &scratch};
    put_uleb(&whole_outline, farthest - start);
    put_bytes(&whole_outline, outline->data, outline->size);
    *outline = whole_outline;

    GraphStreams finished;
    for (size_t kind = 0; kind < STREAM_COUNT; kind++)
        finished.of[kind] = buffer_slice(&streams[kind]);
    streams_join(out, &finished);
    arena_free(&scratch);
}

static Span get_span(Reader *outline, uint64_t address)
{
    uint64_t size = get_uleb(outline);
    return (Span){address + (uint64_t)get_sleb(outline), size};
}

Span map_region_span(const MapRegion *region)
{
    Reader graph = reader_of(region->graph), outline = reader_of(get_sized(&graph));
    return get_span(&outline, region->address);
}

/* On entry the block has its `first` and its usual address. */
static bool decode_block(Reader *streams, RegionGraph *graph, uint32_t id)
{
    GraphBlock *block = &graph->blocks.items[id];
    Reader *outline = &streams[STREAM_OUTLINE];
    unsigned shape = *streams[STREAM_SHAPES].at++, counted = shape >> SHAPE_COUNTED_SHIFT;
    uint32_t size = get_below(&streams[STREAM_SIZES], 2 * (graph->lengths.count - block->first + 1));
    unsigned odd = size & 1 ? get_below(outline, ODD_ALL + 1) : 0;
    Ending ending = shape & SHAPE_ENDING;

    block->ending = (uint8_t)ending;
    block->is_entry = shape & SHAPE_ENTRY;
    block->counted = (uint8_t)((counted & COUNTED_WITHIN) | (counted & COUNTED_EXITS) << exit_shift(ending));
    block->instructions = size >> 1;
    block->skips_stub = odd & ODD_STUB;
    block->is_second_entry = odd & ODD_SECOND_ENTRY;
    block->mode = mode_before(graph, id) != ((odd & ODD_MODE) != 0);
    block->taken = block->next = NO_BLOCK;
    if (odd & ODD_ADDRESS)
        block->address += (uint64_t)get_sleb(outline);
    if (has_next(ending))
        block->next = odd & ODD_NEXT ? get_block_id(outline, graph) : id + 1;
    if (ending == END_DISPATCH)
        block->table = get_below(outline, graph->table_count);
    if (ending == END_CALL || odd & ODD_TAKEN) {
        block->target = get_uleb(&streams[STREAM_TARGETS]);
    } else if (has_taken(ending)) {
        block->taken = id + (uint32_t)get_sleb(&streams[STREAM_JUMPS]);
        if (block->taken >= graph->blocks.count)
            return false;
    }
    return ending <= END_DISPATCH && block->instructions && block->next != graph->blocks.count;
}

static bool decode_blocks(Reader *streams, RegionGraph *graph, Span span)
{
    uint64_t end = span.start;
    uint32_t first = 0;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        GraphBlock *block = &graph->blocks.items[id];
        *block = (GraphBlock){.address = end, .first = first};
        if (!decode_block(streams, graph, id) || (id && block->address <= block[-1].address))
            return false;
        first += block->instructions;
        end = block_end(graph, block);
        if (end - span.start > span.size)
            return false;
    }
    VEC_EACH (block, graph->blocks)
        if (block->taken != NO_BLOCK)
            block->target = graph->blocks.items[block->taken].address;
    return first == graph->lengths.count;
}

static bool decode_cases(Reader *outline, RegionGraph *graph)
{
    GraphCase previous = {0};
    VEC_EACH (choice, graph->cases) {
        uint32_t head = get_below(outline, (uint64_t)(graph->table_count - previous.table) << 2);
        *choice = (GraphCase){.table = previous.table + (head >> 2), .block = NO_BLOCK, .counted = head & 1};
        if (head & 2) {
            choice->address = get_uleb(outline);
        } else {
            choice->block = previous.block + (uint32_t)get_sleb(outline);
            if (choice->block >= graph->blocks.count)
                return false;
            choice->address = graph->blocks.items[choice->block].address;
        }
        previous = *choice;
    }
    return true;
}

bool map_decode_graph(Arena *arena, const MapRegion *region, RegionGraph *graph)
{
    GraphStreams parts = streams_split(region->graph);
    Reader streams[STREAM_COUNT];
    for (size_t kind = 0; kind < STREAM_COUNT; kind++)
        streams[kind] = reader_of(parts.of[kind]);

    Reader *outline = &streams[STREAM_OUTLINE];
    Span span = get_span(outline, region->address);
    Slice lengths = get_slice(&streams[STREAM_LENGTHS], parts.of[STREAM_LENGTHS].size);
    /* Each table has a block or a case, and those take a byte or more: no count can ask for undue memory. */
    *graph = (RegionGraph){.table_count = get_below(outline, region->graph.size)};
    size_t case_count = get_below(outline, region->graph.size), block_count = parts.of[STREAM_SHAPES].size;

    VEC_RESERVE(arena, graph->blocks, block_count);
    VEC_RESERVE(arena, graph->cases, case_count);
    graph->blocks.count = block_count;
    graph->cases.count = case_count;
    graph->lengths.items = arena_copy(arena, lengths.data, lengths.size);
    graph->lengths.count = graph->lengths.capacity = lengths.size;

    bool sound = decode_blocks(streams, graph, span) && decode_cases(outline, graph);
    for (size_t kind = 0; kind < STREAM_COUNT; kind++)
        sound = sound && read_exactly(&streams[kind]);
    return sound;
}
