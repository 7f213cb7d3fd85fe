/* code_arrivals.c: how control can reach each block from outside its function, and which functions are only parts.
 *
 * Every block that the translator makes an entry (translate/graph.c) has some way of arrival here. That includes the
 * targets of jumps that are looked up, since a look-up cannot tell where control came from. */
#include "flow/twins.h"
#include "target/describe.h"
#include "tool/code_knowledge.h"

/* What leads to a block. */
enum { FROM_WITHIN = 1, FROM_RETURN = 2, FROM_JUMP = 4 /* of another region, or one that is looked up */ };

typedef struct {
    uint32_t visitor;    /* a region that jumps into this one */
    uint32_t visitors;   /* 0, 1, or more */
    bool is_branched_to; /* under a condition, or in its middle: compilers make no such tail calls */
    bool has_computed_jump;
    bool is_judged, is_part;
} RegionWays;

typedef struct Ways {
    uint8_t *sources; /* FROM_*, for each block */
    RegionWays *regions;
} Ways;

static void note_jump(const Flow *flow, Ways *ways, const Block *from, uint32_t to, unsigned if_within)
{
    if (to == NO_BLOCK || &flow->blocks.items[to] == from)
        return;
    uint32_t region = flow->blocks.items[to].region;
    ways->sources[to] |= (uint8_t)(region == from->region ? if_within : FROM_JUMP);
    if (region == from->region)
        return;
    RegionWays *visited = &ways->regions[region];
    visited->visitors += !visited->visitors || visited->visitor != from->region;
    visited->visitor = from->region;
    visited->is_branched_to |=
        !flow_starts_function(flow, to) || (to == from->taken && block_last(flow, from)->flow == FLOW_BRANCH);
}

static void note_exits(const Flow *flow, Ways *ways, const Block *block)
{
    const Insn *last = block_last(flow, block);
    if (last->flow != FLOW_CALL)
        note_jump(flow, ways, block, block->taken, FROM_WITHIN);
    if (!flow_is_call(last->flow) && last->flow != FLOW_SYSTEM)
        note_jump(flow, ways, block, block->next, FROM_WITHIN);
    else if (block->next != NO_BLOCK)
        ways->sources[block->next] |= FROM_RETURN;
    ways->regions[block->region].has_computed_jump |= block->traits & BLOCK_COMPUTED_JUMP;
    const JumpTable *table = flow_table_of(flow, last);
    if (!table)
        return;
    Dispatch dispatch;
    unsigned source = flow_can_use_twin(flow, block, &dispatch) ? FROM_WITHIN : FROM_JUMP;
    VEC_EACH (target, table->targets) {
        uint32_t to = flow_block_at(flow, *target);
        note_jump(flow, ways, block, to, source);
        if (to != NO_BLOCK && &flow->blocks.items[to] == block)
            ways->sources[to] |= (uint8_t)source;
    }
}

static Ways *ways_of(InlayModule *module)
{
    Knowledge *knowledge = knowledge_of(module);
    if (knowledge->ways)
        return knowledge->ways;
    const Flow *flow = module->flow;
    Ways *ways = knowledge->ways = ARENA_NEW(module->arena, Ways, 1);
    ways->sources = ARENA_NEW(module->arena, uint8_t, flow->blocks.count);
    ways->regions = ARENA_NEW(module->arena, RegionWays, flow->regions.count);
    VEC_EACH (block, flow->blocks)
        note_exits(flow, ways, block);
    return ways;
}

static bool has_cold_name(const Symbol *symbol)
{
    const char *cold = strstr(symbol->name, ".cold");
    return cold && (!cold[strlen(".cold")] || cold[strlen(".cold")] == '.');
}

/* Whether the unwinding table says that there is more on the stack at the address than a call leaves there. */
static bool starts_within_frame(const Flow *flow, uint64_t address)
{
    const Frame *frame = frame_at(flow->unwind, address);
    if (!frame || frame->address != address)
        return false;
    Arena scratch = {0};
    FrameRows rows;
    bool is_within =
        read_frame_rows(&scratch, flow->unwind, frame, &rows) &&
        (rows.rows.items->cfa_expression.size || rows.rows.items->cfa_register != flow->target->dwarf_stack_pointer ||
         rows.rows.items->cfa_offset != flow->target->describer->fresh_frame_size);
    arena_free(&scratch);
    return is_within;
}

static bool jumps_back(const Flow *flow, const Region *region, uint32_t owner)
{
    for (uint32_t i = 0; i < region->block_count; i++) {
        const Block *block = &flow->blocks.items[region->first_block + i];
        if (block->taken != NO_BLOCK && flow->blocks.items[block->taken].region == owner &&
            !flow_starts_function(flow, block->taken))
            return true;
    }
    return false;
}

static bool is_part(const Flow *flow, const Region *region, const RegionWays *ways, unsigned sources)
{
    unsigned marks = flow_marks(flow, region->address);
    const Symbol *symbol = image_symbol_at(flow->image, region->address);
    bool has_preamble = block_last(flow, &flow->blocks.items[region->first_block])->traits & INSN_ENDS_PREAMBLE;
    if ((marks & MARK_CALLED) || has_preamble || (symbol && symbol->is_exported) ||
        flow_stub_slot(flow, region->first_block))
        return false;
    /* The loader's resolver starts within a frame too, but only a pointer leads to it. */
    bool is_only_pointed_to = (marks & MARK_TAKEN) && !(sources & FROM_JUMP);
    if ((symbol && has_cold_name(symbol)) || (marks & MARK_LANDING_PAD) ||
        (!is_only_pointed_to && starts_within_frame(flow, region->address)))
        return true;
    return !symbol && !(marks & MARK_TAKEN) && (sources & FROM_JUMP) && ways->visitors == 1 &&
           (ways->is_branched_to || jumps_back(flow, region, ways->visitor));
}

bool inlay_function_is_part(InlayFunction function)
{
    const Ways *all = ways_of(function.module);
    const Region *region = region_of(function);
    RegionWays *ways = &all->regions[function.id];
    if (!ways->is_judged)
        ways->is_part = is_part(function.module->flow, region, ways, all->sources[region->first_block]);
    ways->is_judged = true;
    return ways->is_part;
}

bool inlay_function_returns_plainly(InlayFunction function)
{
    const Region *region = region_of(function);
    const Flow *flow = function.module->flow;
    for (const Block *block = &flow->blocks.items[region->first_block], *end = block + region->block_count; block < end;
         block++)
        for (const Insn *insn = block_insns(flow, block); insn <= block_last(flow, block); insn++)
            if (insn->traits & INSN_STACK_SWITCH)
                return false;
    return (region->traits & (REGION_HAS_FRAME | REGION_RETURNS_ODDLY)) == REGION_HAS_FRAME;
}

unsigned inlay_block_arrivals(InlayBlock block)
{
    const Flow *flow = block.module->flow;
    const Ways *ways = ways_of(block.module);
    InlayFunction function = inlay_block_function(block);
    uint64_t address = block_address(flow, block.id);
    unsigned marks = flow_marks(flow, address), sources = ways->sources[block.id];
    unsigned arrivals = (marks & MARK_CALLED ? INLAY_BY_CALL : 0) | (sources & FROM_RETURN ? INLAY_BY_RETURN : 0) |
                        (marks & MARK_LANDING_PAD ? INLAY_BY_EXCEPTION : 0) |
                        (address == flow->options.fragment_entry ? INLAY_BY_JUMP : 0);
    if (flow_starts_function(flow, block.id)) {
        /* A call at the very end of the function before is one that does not return. */
        if ((marks & MARK_PROVEN) && (marks & MARK_FUNCTION))
            arrivals &= ~(unsigned)INLAY_BY_RETURN;
        return arrivals | (inlay_function_is_part(function) ? INLAY_BY_JUMP : INLAY_BY_CALL);
    }
    bool has_unknown_source = (marks & MARK_TAKEN) || (marks & (MARK_PROVEN | MARK_LANDING_PAD)) == MARK_PROVEN ||
                              ways->regions[function.id].has_computed_jump || (!sources && !arrivals);
    return arrivals | ((sources & FROM_JUMP) || has_unknown_source ? INLAY_BY_JUMP : 0);
}
