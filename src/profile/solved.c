/* solved.c: each count is a uleb. Most repeat their neighbours, which the frame's compression makes cheap. */
#include "profile/solved.h"
#include "base/sorted.h"
#include "profile/frame.h"
#include "profile/map_streams.h"

size_t solved_size(const RegionGraph *graph)
{
    return EDGE_CASE * graph->blocks.count + graph->cases.count + graph->lengths.count;
}

void solved_add_flow(uint64_t *row, const RegionGraph *graph, const FlowCounts *flow)
{
    for (size_t block = 0; block < graph->blocks.count; block++)
        for (size_t kind = 0; kind < EDGE_CASE; kind++)
            *row++ += flow->edges[block][kind];
    for (size_t i = 0; i < graph->cases.count; i++)
        *row++ += flow->cases[i];
    for (size_t i = 0; i < graph->lengths.count; i++)
        *row++ += flow->instructions[i];
}

void solved_put(Buffer *out, uint64_t region, const uint64_t *row, size_t size)
{
    Arena scratch = {0};
    Buffer counts = {.arena = &scratch};
    for (size_t i = 0; i < size; i++)
        put_uleb(&counts, row[i]);
    put_uleb(out, region);
    put_sized(out, buffer_slice(&counts));
    arena_free(&scratch);
}

bool solved_open(Arena *arena, Slice frame, Tally *tally)
{
    Reader in = frame_open(arena, frame);
    while (!in.failed && reader_left(&in)) {
        SolvedRegion solved = {.region = get_number(&in)};
        solved.counts = get_sized(&in);
        in.failed |= tally->solved.count && solved.region <= VEC_LAST(tally->solved).region;
        VEC_PUSH(arena, tally->solved, solved);
    }
    return !in.failed;
}

const SolvedRegion *solved_among(const Tally *tally, uint64_t first, uint64_t end)
{
    size_t at = VEC_COUNT_BELOW(tally->solved, first);
    return at < tally->solved.count && tally->solved.items[at].region < end ? &tally->solved.items[at] : NULL;
}

bool solved_get(const SolvedRegion *solved, const RegionGraph *graph, FlowCounts *sum, uint64_t *executed)
{
    Reader in = reader_of(solved->counts);
    for (size_t block = 0; block < graph->blocks.count; block++)
        for (size_t kind = 0; kind < EDGE_CASE; kind++)
            sum->edges[block][kind] += get_number(&in);
    for (size_t i = 0; i < graph->cases.count; i++)
        sum->cases[i] += get_number(&in);
    for (size_t i = 0; i < graph->lengths.count; i++) {
        uint64_t count = get_number(&in);
        sum->instructions[i] += count;
        *executed += count;
    }
    return read_exactly(&in);
}
