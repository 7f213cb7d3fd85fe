/* origins.c: once a program has patched a library, as MPI's transports do to libc, all of it runs as fragments. Most of
 * those are the file's own instructions, and their counts belong to its functions and lines.
 *
 * The two divide the code into different blocks, so counts move instruction by instruction. Every run of a block is
 * first taken for an entry, and then the flow along each edge within the region is taken off again. */
#include "profile/origins.h"
#include "profile/places.h"

/* An instruction of a fragment that ran. */
typedef struct {
    Place place; /* in the origin */
    uint64_t count, taken;
} Move;

typedef VEC(Move) Moves;
typedef VEC(uint64_t *) EntryCounts;

/* False unless the origin has every instruction that ran. */
static bool plan_moves(Arena *arena, Arena *scratch, const RegionCounts *fragment, const ModuleCounts *origin,
                       uint64_t bias, Moves *moves)
{
    const RegionGraph *graph = &fragment->graph;
    for (size_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        uint64_t address = block->address - bias;
        for (uint32_t i = block->first; i < block->first + block->instructions; address += graph->lengths.items[i++]) {
            Move move = {.count = fragment->flow.instructions[i], .taken = fragment->flow.edges[id][EDGE_TAKEN]};
            if (!move.count)
                continue;
            if (!find_instruction(arena, origin, address, &move.place) || !move.place.region)
                return false;
            VEC_PUSH(scratch, *moves, move);
        }
    }
    return true;
}

static void add_edge(Arena *scratch, EntryCounts *lowered, Place from, EdgeKind kind, uint32_t to, uint64_t count)
{
    uint64_t(*edges)[EDGE_CASE] = from.region->flow.edges;
    edges[from.block][kind] += count;
    if (to != NO_BLOCK) {
        edges[to][EDGE_ENTRY] -= count;
        VEC_PUSH(scratch, *lowered, &edges[to][EDGE_ENTRY]);
    }
}

static void make_move(Arena *scratch, EntryCounts *lowered, const Move *move)
{
    Place place = move->place;
    const GraphBlock *block = &place.region->graph.blocks.items[place.block];
    place.region->flow.instructions[place.instruction] += move->count;
    place.region->executed += move->count;
    if (place.instruction == block->first) {
        place.region->flow.edges[place.block][EDGE_ENTRY] += move->count;
        place.region->flow.edges[place.block][EDGE_BODY] += move->count;
    }
    if (place.instruction != block->first + block->instructions - 1)
        return;
    uint64_t taken = block->ending == END_JUMP || move->taken > move->count ? move->count : move->taken;
    if (block->ending == END_FALL)
        add_edge(scratch, lowered, place, EDGE_NEXT, block->next, move->count);
    else if (block->ending == END_JUMP || block->ending == END_BRANCH)
        add_edge(scratch, lowered, place, EDGE_TAKEN, block->taken, taken);
    else
        add_edge(scratch, lowered, place, EDGE_LEAVE, NO_BLOCK, move->count);
    if (block->ending == END_BRANCH)
        add_edge(scratch, lowered, place, EDGE_NEXT, block->next, move->count - taken);
}

void credit_origins(Arena *arena, Counts *counts)
{
    Arena scratch = {0};
    Moves moves = {0};
    EntryCounts lowered = {0};
    VEC_EACH (module, counts->modules) {
        FragmentOrigin from = module->module->origin;
        if (!from.module_plus_one || !module->executed || module->module->map.regions.count != 1)
            continue;
        ModuleCounts *origin = &counts->modules.items[from.module_plus_one - 1];
        RegionCounts **fragment = module->packs->counts;
        moves.count = 0;
        if (!plan_moves(arena, &scratch, *fragment, origin, from.bias, &moves))
            continue;
        VEC_EACH (move, moves)
            make_move(&scratch, &lowered, move);
        origin->executed += module->executed;
        module->executed = 0;
        *fragment = NULL;
    }
    /* An edge may have led to code that stays generated. */
    VEC_EACH (entries, lowered)
        **entries = **entries > INT64_MAX ? 0 : **entries;
    arena_free(&scratch);
}
