/* blocks.c: cut the decoded instructions into blocks, group those into regions, and find each region's entries. */
#include "flow/discovery.h"

uint32_t flow_block_at(const Flow *flow, uint64_t address)
{
    uint64_t offset = address - flow->start;
    if (offset >= flow->end - flow->start)
        return NO_BLOCK;
    uint64_t bits = flow->leader_bits[offset / 64], bit = UINT64_C(1) << offset % 64;
    return bits & bit ? flow->leader_ranks[offset / 64] + (uint32_t)__builtin_popcountll(bits & (bit - 1)) : NO_BLOCK;
}

uint32_t flow_block_for(const Flow *flow, uint64_t site)
{
    return agrees_with_code(flow, site) ? flow_block_at(flow, flow_address(flow, site)) : NO_BLOCK;
}

static bool is_leader(const Flow *flow, const Insn *insn)
{
    return flow->marks[insn->address - flow->start] & MARK_LEADER;
}

static void index_leaders(Flow *flow)
{
    size_t words = (flow->end - flow->start) / 64 + 1;
    flow->leader_bits = ARENA_NEW(flow->arena, uint64_t, words);
    flow->leader_ranks = ARENA_NEW(flow->arena, uint32_t, words);
    for (uint64_t offset = 0; offset < flow->end - flow->start; offset++) {
        bool starts_block = (flow->marks[offset] & (MARK_START | MARK_LEADER)) == (MARK_START | MARK_LEADER);
        flow->leader_bits[offset / 64] |= (uint64_t)starts_block << offset % 64;
    }
    for (size_t i = 0; i < words; i++) {
        flow->leader_ranks[i] = (uint32_t)flow->blocks.count;
        flow->blocks.count += (size_t)__builtin_popcountll(flow->leader_bits[i]);
    }
    flow->blocks.items = ARENA_NEW(flow->arena, Block, flow->blocks.count);
}

static void cut_blocks(Flow *flow)
{
    for (size_t first = 0, end; first < flow->insns.count; first = end) {
        for (end = first + 1; end < flow->insns.count && !is_leader(flow, &flow->insns.items[end]);)
            end++;
        const Insn *last = &flow->insns.items[end - 1];
        flow->blocks.items[flow_block_at(flow, flow->insns.items[first].address)] = (Block){
            .first = (uint32_t)first,
            .count = (uint32_t)(end - first),
            .taken = last->reference_kind == REFERS_TO_TARGET ? flow_block_for(flow, insn_target_site(last)) : NO_BLOCK,
            .next = !insn_continues(last) ? NO_BLOCK
                    : last->next_context  ? flow_block_at(flow, insn_end(last))
                                          : flow_block_for(flow, insn_next_site(last)),
        };
    }
}

/* A call into the middle of a function does not split it, unless that function is a row of stubs. */
static bool starts_region(const Flow *flow, uint32_t block, uint64_t previous_address)
{
    uint64_t address = block_address(flow, block);
    unsigned marks = flow_marks(flow, address);
    if (flow->options.fragment_entry)
        return block == 0;
    if (block && !(marks & MARK_FUNCTION) &&
        (block_last(flow, &flow->blocks.items[block - 1])->traits & INSN_ENDS_PREAMBLE))
        return false;
    if (block == 0 || (marks & MARK_FUNCTION) || ((marks ^ flow_marks(flow, previous_address)) & MARK_MODE) ||
        ((marks & MARK_CALLED) && !(marks & MARK_COVERED)))
        return true;
    bool is_stub = flow->blocks.items[block - 1].next != block && flow_stub_slot(flow, block);
    const Section *plt = is_stub || (marks & MARK_PROVEN) ? image_section_at(flow->image, address) : NULL;
    if (plt && section_is_plt(plt) && (is_stub || address == plt->header.sh_addr))
        return true;
    for (uint64_t at = previous_address + 1; at <= address; at++)
        if (flow->marks[at - flow->start] & MARK_BOUNDARY)
            return true;
    return false;
}

static void group_regions(Flow *flow)
{
    uint64_t previous_address = 0;
    for (uint32_t id = 0; id < flow->blocks.count; id++) {
        if (starts_region(flow, id, previous_address))
            VEC_PUSH(flow->arena, flow->regions, (Region){block_address(flow, id), .first_block = id});
        VEC_LAST(flow->regions).block_count++;
        flow->blocks.items[id].region = (uint32_t)flow->regions.count - 1;
        previous_address = block_address(flow, id);
    }
}

static void enter_if_elsewhere(Flow *flow, const Block *from, uint32_t to, bool always)
{
    if (to != NO_BLOCK && (always || flow->blocks.items[to].region != from->region))
        flow->blocks.items[to].traits |= BLOCK_ENTRY;
}

/* Offsets from an origin, in a table that was not found, could lead anywhere too. */
static bool is_computed(const Flow *flow, const Block *block)
{
    Dispatch dispatch;
    JumpKind kind = flow->target->classify_jump(block_run(flow, block), &dispatch);
    return kind == JUMP_COMPUTED || (kind == JUMP_BY_TABLE && dispatch.origin && dispatch.is_whole);
}

static void mark_entries(Flow *flow, uint32_t id)
{
    Block *block = &flow->blocks.items[id];
    Region *region = &flow->regions.items[block->region];
    const Insn *last = block_last(flow, block);
    unsigned marks = flow_marks(flow, block_address(flow, id));
    if (id == region->first_block || (marks & (MARK_PROVEN | MARK_CALLED | MARK_TAKEN)))
        block->traits |= BLOCK_ENTRY;
    if ((id != region->first_block && (marks & (MARK_TAKEN | MARK_PROVEN)) == MARK_TAKEN) ||
        (last->flow == FLOW_JUMP_INDIRECT && last->reference_kind == REFERS_TO_ADDRESS))
        region->traits |= REGION_HAS_LABELS;
    enter_if_elsewhere(flow, block, block->taken, last->flow == FLOW_CALL);
    enter_if_elsewhere(flow, block, block->next, flow_is_call(last->flow) || last->flow == FLOW_SYSTEM);
    const JumpTable *table = flow_table_of(flow, last);
    if (table)
        VEC_EACH (target, table->targets)
            enter_if_elsewhere(flow, block, flow_block_at(flow, *target), false);
    else if (last->flow == FLOW_JUMP_INDIRECT && last->reference_kind == REFERS_TO_NOTHING && is_computed(flow, block))
        block->traits |= BLOCK_COMPUTED_JUMP;
}

void build_blocks(Flow *flow)
{
    index_leaders(flow);
    cut_blocks(flow);
    group_regions(flow);
    for (uint32_t id = 0; id < flow->blocks.count; id++)
        mark_entries(flow, id);
}
