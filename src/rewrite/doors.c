/* doors.c: choose the places in the original code that get a jump into the copy.
 *
 * Code pointers keep their values, so other modules and the kernel arrive in the original. A jump is written only at
 * a proven entry, over bytes that are padding or proven instructions, and that nothing else leads to. Where there is
 * room only for a near jump, it goes to a far one in spare bytes close by. What is left over is listed as a gap. */
#include "rewrite/doors.h"

#include "base/sorted.h"

#include <string.h>

enum { LONGEST_DEAD_RUN = 48, FARTHEST_ISLAND = 4096 };

typedef enum { BYTE_LIVE, BYTE_SPARE /* it will never be read or run */, BYTE_PATCHED } ByteUse;

typedef struct {
    Arena *arena;
    const Flow *flow;
    DoorOptions options;
    uint8_t *uses;        /* a ByteUse for each byte of code */
    bool *is_called_stub; /* for each block: calls in place may lead there */
    VEC(uint32_t) cramped;
    Doors out;
    int64_t lowest, highest; /* how far from a near jump to look for room */
} Planner;

static ByteUse use_of(const Planner *planner, uint64_t address)
{
    uint64_t offset = address - planner->flow->start;
    return offset < planner->flow->end - planner->flow->start ? planner->uses[offset] : BYTE_LIVE;
}

static void set_use(Planner *planner, uint64_t address, uint64_t size, ByteUse use)
{
    memset(planner->uses + (address - planner->flow->start), (int)use, size);
}

/* Padding follows proven code that does not run on, and lasts until more code or the end of a section. */
static void find_padding(Planner *planner, const Block *block)
{
    enum { IN_USE = MARK_START | MARK_INSIDE | MARK_DATA | MARK_FOREIGN | MARK_TARGET };
    const Flow *flow = planner->flow;
    const Insn *last = block_last(flow, block);
    uint64_t start = insn_end(last), end = start;
    if (!(flow_marks(flow, last->address) & MARK_TRUSTED) || (flow_marks(flow, start) & IN_USE) ||
        (insn_continues(last) && !(flow_marks(flow, start) & MARK_BOUNDARY)))
        return;
    for (Insn insn; end < flow->end && !(flow_marks(flow, end) & IN_USE); end += insn.length) {
        if (!flow->target->decode(image_bytes_at(flow->image, end), end | last->mode, &insn) ||
            !(insn.traits & INSN_PADDING))
            return;
        for (uint64_t at = end; at < insn_end(&insn); at++)
            if (flow_marks(flow, at) & IN_USE)
                return;
    }
    set_use(planner, start, end - start, BYTE_SPARE);
}

static bool is_entered(const Flow *flow, uint64_t address)
{
    uint32_t block = flow_marks(flow, address) & MARK_LEADER ? flow_block_at(flow, address) : NO_BLOCK;
    return (flow_marks(flow, address) & MARK_TARGET) ||
           (block != NO_BLOCK && (flow->blocks.items[block].traits & BLOCK_ENTRY));
}

/* How many bytes can only be reached through this address. */
static uint64_t room_at(const Planner *planner, uint64_t address)
{
    const Flow *flow = planner->flow;
    uint64_t size = 0;
    if ((flow_marks(flow, address) & MARK_INSIDE) ||
        (planner->options.copies_own_code && !frame_at(flow->unwind, address)))
        return 0;
    for (; size < LONGEST_DEAD_RUN; size++) {
        unsigned marks = flow_marks(flow, address + size);
        ByteUse use = use_of(planner, address + size);
        if ((size && is_entered(flow, address + size)) || use == BYTE_PATCHED ||
            !(use == BYTE_SPARE || (marks & (MARK_TRUSTED | MARK_DATA | MARK_FOREIGN)) == MARK_TRUSTED))
            break;
    }
    return size;
}

static void add_door(Planner *planner, uint32_t block, uint64_t jump)
{
    set_use(planner, jump, planner->out.far->size, BYTE_PATCHED);
    planner->out.has_door[block] = true;
    VEC_PUSH(planner->arena, planner->out.doors, (Door){block, jump});
}

/* Notes a block without a door, if code outside the copy may lead there. */
static void add_gap(Planner *planner, uint32_t id)
{
    const Flow *flow = planner->flow;
    const Block *block = &flow->blocks.items[id];
    uint64_t address = block_address(flow, id);
    unsigned marks = flow_marks(flow, address);
    bool is_function = flow->regions.items[block->region].first_block == id;
    if (flow_starts_program(flow, address))
        planner->out.has_door[id] = planner->out.start_is_shut = true;
    else if (((marks & MARK_TAKEN) && (is_function || (marks & MARK_PROVEN))) ||
             ((marks & MARK_LANDING_PAD) && planner->options.precise))
        VEC_PUSH(planner->arena, planner->out.gaps, (MapGap){address, GAP_ENTRY});
    else if (block->traits & BLOCK_OPEN_RETURN)
        VEC_PUSH(planner->arena, planner->out.gaps, (MapGap){address, GAP_RETURN_SITE});
}

/* A call alone could come from bytes that were wrongly taken for code, so it needs a pointer to agree. */
static bool is_proven_entry(const Flow *flow, uint32_t id)
{
    enum { CONFIRMED = MARK_CALLED | MARK_TAKEN | MARK_TRUSTED };
    unsigned marks = flow_marks(flow, block_address(flow, id));
    return (marks & MARK_PROVEN) || (marks & CONFIRMED) == CONFIRMED ||
           ((marks & MARK_TRUSTED) && (flow->blocks.items[id].traits & BLOCK_OPEN_RETURN));
}

static bool has_copy(const Planner *planner, uint32_t id)
{
    return !planner->options.is_left_out || !planner->options.is_left_out[planner->flow->blocks.items[id].region];
}

static bool can_jump_from(const Planner *planner, uint32_t id)
{
    const Flow *flow = planner->flow;
    return !planner->options.is_spread || !(flow->live_registers[id].in >> flow->target->convention->veneer & 1);
}

/* Unwinders, and the runtime, know a signal's restorer by its bytes. */
static bool ends_handler(const Flow *flow, uint32_t id)
{
    return block_last(flow, &flow->blocks.items[id])->traits & INSN_ENDS_HANDLER;
}

static void try_direct_door(Planner *planner, uint32_t id)
{
    uint64_t address = block_address(planner->flow, id),
             room = (is_proven_entry(planner->flow, id) || planner->is_called_stub[id]) && can_jump_from(planner, id)
                        ? room_at(planner, address)
                        : 0;
    if (room >= planner->out.far->size) {
        set_use(planner, address, room, BYTE_SPARE);
        add_door(planner, id, address);
    } else if (room >= planner->out.near->size) {
        set_use(planner, address, planner->out.near->size, BYTE_PATCHED);
        VEC_PUSH(planner->arena, planner->cramped, id);
    } else {
        add_gap(planner, id);
    }
}

/* The first spare bytes within a near jump's reach that hold a far jump, or 0. */
static uint64_t find_island(const Planner *planner, uint64_t from)
{
    uint64_t run = 0, alignment = flow_alignment(planner->flow, flow_site_at(planner->flow, from) != from);
    for (int64_t distance = planner->lowest; distance < planner->highest + planner->out.far->size; distance++) {
        bool is_aligned = run || (from + (uint64_t)distance) % alignment == 0;
        run = is_aligned && use_of(planner, from + (uint64_t)distance) == BYTE_SPARE ? run + 1 : 0;
        if (run == planner->out.far->size)
            return from + (uint64_t)distance + 1 - run;
    }
    return 0;
}

/* What follows a call could be data, if that call never returns. */
static bool has_proven_arrival(const Flow *flow, uint32_t id)
{
    return id && !flow_is_call(block_last(flow, &flow->blocks.items[id - 1])->flow);
}

/* Any block of a proven function can have a door, which makes the rest of that block spare. */
static uint64_t make_island(Planner *planner, uint64_t from)
{
    const Flow *flow = planner->flow;
    uint64_t island = find_island(planner, from), jump_size = planner->out.far->size;
    for (uint64_t address = from + (uint64_t)planner->lowest;
         !island && address + jump_size != from + (uint64_t)planner->highest; address++) {
        uint32_t id = flow_marks(flow, address) & (flow->target->mixes_data ? MARK_TRUSTED : MARK_COVERED)
                          ? flow_block_at(flow, address)
                          : NO_BLOCK;
        uint64_t room = id == NO_BLOCK ? 0 : room_at(planner, address);
        if (room < 2 * jump_size || !has_proven_arrival(flow, id) || !can_jump_from(planner, id) ||
            !has_copy(planner, id))
            continue;
        set_use(planner, address, room, BYTE_SPARE);
        add_door(planner, id, address);
        island = find_island(planner, from);
    }
    return island;
}

/* Another module returns to an original address, which the processor foresees only if the call was made there. */
static bool wants_call_in_place(const Planner *planner, const Block *block)
{
    const Flow *flow = planner->flow;
    const Insn *call = block_last(flow, block);
    if (!planner->options.precise || !flow->target->calls_in_place || !flow_is_call(call->flow) ||
        block->next == NO_BLOCK || !(flow_marks(flow, call->address) & MARK_TRUSTED))
        return false;
    const Relocation *slot = flow_called_slot(flow, block);
    return slot && !slot->is_defined_here;
}

static bool can_call_in_place(const Planner *planner, const Block *block)
{
    const Insn *call = block_last(planner->flow, block);
    for (uint64_t at = call->address; at < insn_end(call); at++)
        if (use_of(planner, at) == BYTE_PATCHED)
            return false;
    return planner->out.has_door[block->next] && (block->taken == NO_BLOCK || planner->out.has_door[block->taken]);
}

Doors plan_doors(Arena *arena, const Flow *flow, DoorOptions options)
{
    Arena scratch = {0};
    Planner planner = {arena,
                       flow,
                       options,
                       ARENA_NEW(&scratch, uint8_t, flow->end - flow->start),
                       ARENA_NEW(&scratch, bool, flow->blocks.count),
                       .out.has_door = ARENA_NEW(arena, bool, flow->blocks.count),
                       .out.calls_in_place = ARENA_NEW(arena, bool, flow->blocks.count)};
    const Target *target = flow->target;
    planner.out.near = options.is_spread ? &target->far_jump : &target->near_jump;
    planner.out.far = options.is_spread ? &target->veneer : &target->far_jump;
    planner.lowest = planner.out.near->min > -FARTHEST_ISLAND ? planner.out.near->min : -FARTHEST_ISLAND;
    planner.highest = planner.out.near->max < FARTHEST_ISLAND ? planner.out.near->max : FARTHEST_ISLAND;
    VEC_EACH (block, flow->blocks) {
        find_padding(&planner, block);
        if (wants_call_in_place(&planner, block) && block->taken != NO_BLOCK)
            planner.is_called_stub[block->taken] = true;
    }
    for (uint32_t id = 0; id < flow->blocks.count; id++)
        if ((flow->blocks.items[id].traits & BLOCK_ENTRY) && !ends_handler(flow, id) && has_copy(&planner, id))
            try_direct_door(&planner, id);
    VEC_EACH (id, planner.cramped) {
        uint64_t island = make_island(&planner, block_address(flow, *id));
        if (island)
            add_door(&planner, *id, island);
        else
            add_gap(&planner, *id);
    }
    VEC_EACH (block, flow->blocks)
        planner.out.calls_in_place[block - flow->blocks.items] =
            wants_call_in_place(&planner, block) && can_call_in_place(&planner, block);
    VEC_EACH (address, flow->foreign_code)
        VEC_PUSH(arena, planner.out.gaps, (MapGap){*address, GAP_CODE});
    VEC_SORT(planner.out.gaps);
    arena_free(&scratch);
    return planner.out;
}

void write_doors(const Doors *doors, const Translation *translation, uint64_t copy, uint8_t *file)
{
    const Flow *flow = translation->flow;
    const Target *target = flow->target;
    VEC_EACH (door, doors->doors) {
        uint64_t address = block_address(flow, door->block), mode = flow_site_at(flow, address) - address;
        target->write_jump(image_bytes_in(flow->image, file, door->jump), doors->far, door->jump | mode,
                           copy + translation_door(translation, door->block));
        if (door->jump != address)
            target->write_jump(image_bytes_in(flow->image, file, address), doors->near, address | mode, door->jump);
    }
}
