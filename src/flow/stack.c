/* stack.c: find the code that does more with the stack than calls and returns.
 *
 * A function that reads or changes its return address is given the original one, and a return that may not match a
 * call is looked up, so neither notices the copy. A region that may keep data below the stack pointer is noted, so
 * that nothing is put there. */
#include "base/sorted.h"
#include "flow/discovery.h"

#define UNKNOWN_DEPTH INT32_MIN
#define UNVISITED (INT32_MIN + 1)

/* What a link register holds. */
typedef enum { LINK_AS_CALLED, LINK_RESTORED, LINK_OTHER } LinkValue;

/* How far the stack and frame pointers are below the return address. */
typedef struct {
    int32_t stack, frame;
    uint8_t link; /* LinkValue */
} Depth;

typedef struct {
    Flow *flow;
    Arena *scratch;
    Depth *depths;      /* at the start of each block */
    bool *is_jumped_to; /* for each block: from another region, so perhaps with a frame already made */
    VEC(uint32_t) work, return_sites;
    bool inspects_return; /* so far, from the entry being walked */
    bool has_odd_return;
    FrameRows rows; /* of the region, if they are needed to tell what a callee has popped */
} Walk;

static void visit(Walk *walk, const Block *from, uint32_t block, Depth depth, bool after_call)
{
    if (block == NO_BLOCK || walk->flow->blocks.items[block].region != from->region)
        return;
    /* What follows a call that never returns has some other depth, so those edges are followed last. */
    if (after_call) {
        VEC_PUSH(walk->scratch, walk->return_sites, (uint32_t)(from - walk->flow->blocks.items));
    } else if (walk->depths[block].stack == UNVISITED) {
        walk->depths[block] = depth;
        VEC_PUSH(walk->scratch, walk->work, block);
    }
}

static Depth step(const Insn *insn, Depth depth)
{
    if (insn->traits & INSN_FRAME_SET)
        depth.frame = depth.stack;
    if ((insn->traits & INSN_STACK_RESET) || depth.stack > INT32_MAX / 2 || depth.stack < INT32_MIN / 2)
        depth.stack = UNKNOWN_DEPTH;
    else
        depth.stack += insn->stack_growth;
    return depth;
}

static LinkValue follow_link(Walk *walk, const Block *block, LinkValue value)
{
    uint8_t link = walk->flow->target->link;
    for (const Insn *insn = block_insns(walk->flow, block), *end = insn + block->count; insn < end; insn++) {
        walk->inspects_return |= (insn->reads & link) && value == LINK_AS_CALLED;
        if ((insn->writes & link) || (flow_is_call(insn->flow) && !(insn->traits & INSN_CALLS_HELPER)))
            value = insn->traits & INSN_STACK_READ ? LINK_RESTORED : LINK_OTHER;
        walk->has_odd_return |= insn->flow == FLOW_RETURN && value == LINK_OTHER && !(insn->traits & INSN_STACK_READ);
    }
    return value;
}

static Depth walk_instructions(Walk *walk, const Block *block, Depth depth)
{
    if (walk->flow->target->link)
        return (Depth){.link = (uint8_t)follow_link(walk, block, depth.link)};
    for (const Insn *insn = block_insns(walk->flow, block), *end = insn + block->count; insn < end; insn++) {
        int32_t from = insn->traits & INSN_FRAME_BASED ? depth.frame : depth.stack;
        if ((insn->traits & (INSN_STACK_READ | INSN_STACK_WRITE)) && insn->stack_offset == from)
            walk->inspects_return = true;
        depth = step(insn, depth);
        if (insn->stack_growth < 0 && depth.stack != UNKNOWN_DEPTH && depth.stack < 0)
            walk->inspects_return = true;
        if (insn->flow == FLOW_RETURN && depth.stack != UNKNOWN_DEPTH && depth.stack != 0)
            walk->has_odd_return = true;
    }
    return depth;
}

static Depth depth_on_return(const Walk *walk, const Insn *call, Depth depth)
{
    const Target *target = walk->flow->target;
    size_t after = VEC_COUNT_BELOW(walk->rows.rows, insn_end(call) + 1);
    const FrameRow *row = after ? &walk->rows.rows.items[after - 1] : NULL;
    if (row && row->address == insn_end(call) && !row->cfa_expression.size &&
        row->cfa_register == target->dwarf_stack_pointer && row->cfa_offset >= target->word_size &&
        row->cfa_offset - target->word_size < depth.stack)
        depth.stack = (int32_t)row->cfa_offset - target->word_size;
    return depth;
}

static void walk_from(Walk *walk, uint32_t entry)
{
    const Flow *flow = walk->flow;
    walk->depths[entry] = (Depth){0, UNKNOWN_DEPTH, LINK_AS_CALLED};
    VEC_PUSH(walk->scratch, walk->work, entry);
    while (walk->work.count || walk->return_sites.count) {
        bool is_return = !walk->work.count;
        uint32_t id =
            is_return ? walk->return_sites.items[--walk->return_sites.count] : walk->work.items[--walk->work.count];
        const Block *block = &flow->blocks.items[id];
        const Insn *last = block_last(flow, block);
        Depth depth = walk_instructions(walk, block, walk->depths[id]);
        visit(walk, block, block->next, is_return ? depth_on_return(walk, last, depth) : depth,
              flow_is_call(last->flow) && !is_return);
        if (last->flow != FLOW_CALL)
            visit(walk, block, block->taken, depth, false);
        const JumpTable *table = flow_table_of(flow, last);
        if (table)
            VEC_EACH (target, table->targets)
                visit(walk, block, flow_block_at(flow, *target), depth, false);
    }
}

/* Whatever the depth, a return is odd if its own block put the address there. */
static bool makes_own_return(const Flow *flow, const Block *block)
{
    if (flow->target->link)
        return block_last(flow, block)->writes & flow->target->link;
    int32_t below = 0;
    for (const Insn *first = block_insns(flow, block), *insn = first + block->count - 1; insn-- > first;) {
        if (insn->traits & INSN_STACK_RESET)
            return false;
        bool writes = (insn->traits & (INSN_STACK_WRITE | INSN_FRAME_BASED)) == INSN_STACK_WRITE;
        if ((writes && insn->stack_offset == -below) || (insn->stack_growth > 0 && below == 0))
            return true;
        below += insn->stack_growth;
    }
    return false;
}

/* A call made outside the function's frame: first of all (__fentry__), or with only a return after it (__morestack). */
static bool calls_hook(const Flow *flow, const Region *region, const Block *block)
{
    const Insn *first = block_insns(flow, block);
    const Block *next = block->next == NO_BLOCK ? NULL : &flow->blocks.items[block->next];
    return (first->address == region->address && block->count == (first->traits & INSN_LANDING ? 2 : 1)) ||
           (next && block_insns(flow, next)->flow == FLOW_RETURN);
}

/* Compilers use the red zone only in functions that call nothing but such hooks. */
static unsigned region_traits(const Flow *flow, const Region *region)
{
    unsigned traits = flow->target->mixes_data || frame_at(flow->unwind, region->address) ? REGION_HAS_FRAME : 0;
    bool calls = false, hides_offsets = false;
    for (const Block *block = &flow->blocks.items[region->first_block], *end = block + region->block_count; block < end;
         block++) {
        const Insn *last = block_last(flow, block);
        for (const Insn *insn = block_insns(flow, block); insn <= last; insn++) {
            hides_offsets |= insn->traits & INSN_STACK_ESCAPE;
            if (insn->traits & INSN_STACK_SWITCH)
                traits |= REGION_LOOKS_UP_RETURNS;
            if (insn->traits & INSN_CHECKS_ALIGNMENT)
                traits |= REGION_CHECKS_ALIGNMENT;
            if (!(insn->traits & INSN_FRAME_BASED) && insn->stack_offset < flow->target->free_red_zone)
                traits |= REGION_USES_RED_ZONE;
        }
        if (flow_marks(flow, block_insns(flow, block)->address) & MARK_LANDING_PAD)
            traits |= REGION_HAS_HANDLERS;
        calls = calls || (flow_is_call(last->flow) && !calls_hook(flow, region, block));
        if (last->flow == FLOW_RETURN && makes_own_return(flow, block))
            traits |= REGION_LOOKS_UP_RETURNS | REGION_RETURNS_ODDLY;
        const JumpTable *table = flow_table_of(flow, last);
        if ((last->flow == FLOW_JUMP_INDIRECT && !(table && table->is_constant)) ||
            ((last->flow == FLOW_JUMP || last->flow == FLOW_BRANCH) && block->taken == NO_BLOCK))
            traits |= REGION_JUMPS_OUT;
    }
    return traits | (hides_offsets && !calls ? REGION_USES_RED_ZONE : 0);
}

static void walk_region(Walk *walk, Region *region, bool precise)
{
    Flow *flow = walk->flow;
    Arena scratch = {0};
    const Frame *frame = flow->target->callees_pop && !precise ? frame_at(flow->unwind, region->address) : NULL;
    if (!frame || !read_frame_rows(&scratch, flow->unwind, frame, &walk->rows))
        walk->rows = (FrameRows){0};
    region->traits |= (uint16_t)(region_traits(flow, region) | (precise ? REGION_LOOKS_UP_RETURNS : 0));
    for (uint32_t id = region->first_block; id < region->first_block + region->block_count; id++) {
        bool is_called = flow_marks(flow, block_address(flow, id)) & MARK_CALLED;
        walk->inspects_return = precise;
        walk->has_odd_return = false;
        if (!precise && (is_called || (id == region->first_block && !walk->is_jumped_to[id])))
            walk_from(walk, id);
        if (walk->inspects_return && is_called)
            flow->blocks.items[id].traits |= BLOCK_ORIGINAL_RETURN;
        if (walk->inspects_return || walk->has_odd_return)
            region->traits |= REGION_LOOKS_UP_RETURNS;
    }
    arena_free(&scratch);
}

/* Whether the block after a call reads the word that the return has just popped. An instruction that moves the stack
 * pointer and keeps the flags is taken for a push or a pop. */
static bool reads_old_return(const Flow *flow, const Block *block)
{
    int32_t offset = -(int32_t)flow->target->word_size;
    for (const Insn *insn = block_insns(flow, block), *end = insn + block->count; insn < end; insn++) {
        bool is_there = !(insn->traits & INSN_FRAME_BASED) && insn->stack_offset == offset;
        int32_t pushed = insn->writes & flow->target->flags ? 0 : insn->stack_growth;
        if ((is_there && (insn->traits & INSN_STACK_READ)) || (pushed < 0 && offset == 0))
            return true;
        if ((is_there && (insn->traits & INSN_STACK_WRITE)) || (insn->traits & INSN_STACK_RESET) || pushed > 0)
            return false;
        offset += insn->stack_growth;
    }
    return false;
}

static void mark_read_returns(Flow *flow)
{
    bool is_read_after_pointer = false;
    VEC_EACH (block, flow->blocks) {
        if (!flow_is_call(block_last(flow, block)->flow) || block->next == NO_BLOCK ||
            !reads_old_return(flow, &flow->blocks.items[block->next]))
            continue;
        if (block->taken == NO_BLOCK)
            is_read_after_pointer |= !flow_slot_of(flow, block_last(flow, block));
        else
            flow->regions.items[flow->blocks.items[block->taken].region].traits |= REGION_LEAVES_RETURN;
    }
    VEC_EACH (region, flow->regions)
        if (is_read_after_pointer)
            region->traits |= REGION_LEAVES_RETURN;
}

typedef struct {
    uint32_t from, to; /* regions */
    bool is_to_entry;  /* of a function that is called too, which has a red zone of its own */
} Link;

typedef VEC(Link) LinkList;

static void add_link(Walk *walk, LinkList *links, const Block *from, uint32_t to)
{
    const Flow *flow = walk->flow;
    if (to == NO_BLOCK || flow->blocks.items[to].region == from->region)
        return;
    walk->is_jumped_to[to] = true;
    bool is_called = flow_marks(flow, block_address(flow, to)) & MARK_CALLED;
    VEC_PUSH(walk->scratch, *links, (Link){from->region, flow->blocks.items[to].region, is_called});
}

static LinkList find_links(Walk *walk)
{
    LinkList links = {0};
    VEC_EACH (block, walk->flow->blocks) {
        const Insn *last = block_last(walk->flow, block);
        const JumpTable *table = flow_table_of(walk->flow, last);
        if (table)
            VEC_EACH (target, table->targets)
                add_link(walk, &links, block, flow_block_at(walk->flow, *target));
        if (flow_is_call(last->flow) && !(last->traits & INSN_CONDITIONAL))
            continue;
        add_link(walk, &links, block, block->taken);
        add_link(walk, &links, block, block->next);
    }
    return links;
}

/* Regions that jump to one another share a return address, and perhaps a red zone. */
static void spread_traits(Flow *flow, LinkList links)
{
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (link, links) {
            Region *from = &flow->regions.items[link->from], *to = &flow->regions.items[link->to];
            unsigned forward = from->traits & (REGION_LOOKS_UP_RETURNS | REGION_LEAVES_RETURN |
                                               (link->is_to_entry ? 0 : REGION_USES_RED_ZONE));
            unsigned backward = to->traits & REGION_JUMPS_OUT;
            changed |= (forward & ~to->traits) || (backward & ~from->traits);
            to->traits |= (uint16_t)forward;
            from->traits |= (uint16_t)backward;
        }
    }
}

static void mark_open_returns(Flow *flow, bool precise)
{
    VEC_EACH (block, flow->blocks) {
        if (!flow_is_call(block_last(flow, block)->flow) || block->next == NO_BLOCK)
            continue;
        const Block *callee = block->taken == NO_BLOCK ? NULL : &flow->blocks.items[block->taken];
        if (callee ? (callee->traits & BLOCK_ORIGINAL_RETURN) &&
                         (flow->regions.items[callee->region].traits & REGION_JUMPS_OUT)
                   : precise)
            flow->blocks.items[block->next].traits |= BLOCK_OPEN_RETURN;
    }
}

void analyse_stack(Flow *flow, bool precise)
{
    Arena scratch = {0};
    Walk walk = {flow, &scratch, ARENA_NEW(&scratch, Depth, flow->blocks.count),
                 .is_jumped_to = ARENA_NEW(&scratch, bool, flow->blocks.count)};
    for (size_t id = 0; id < flow->blocks.count; id++)
        walk.depths[id].stack = UNVISITED;
    LinkList links = find_links(&walk);
    VEC_EACH (region, flow->regions)
        walk_region(&walk, region, precise);
    mark_read_returns(flow);
    spread_traits(flow, links);
    mark_open_returns(flow, precise);
    arena_free(&scratch);
}
