/* mixed.c: find code that comes in two encodings, has its constants among it, and has no unwinding tables.
 *
 * Such a file says little about its functions, and nearly any bytes decode as Thumb. Three things make up for that:
 * - Constants follow the code that loads them. Working upwards, they are known by the time that they are reached.
 * - The wider encoding is easy to tell: other bytes have conditions that nothing has set.
 * - A function proves itself by returning with the stack as it found it, or by calling another exactly. */
#include "flow/discovery.h"

static bool decode_site(const Flow *flow, uint64_t site, Insn *insn)
{
    return decode_at(flow, image_bytes_at(flow->image, flow_address(flow, site)), site, insn);
}

bool looks_like_entry(const Flow *flow, uint64_t site)
{
    enum { ENOUGH = 6 };
    unsigned known_flags = 0;
    if (!is_plausible(flow, site))
        return false;
    for (int seen = 0; seen < ENOUGH; seen++) {
        Insn insn;
        if (flow_marks(flow, flow_address(flow, site)) & MARK_START)
            return agrees_with_code(flow, site);
        if (!decode_site(flow, site, &insn) || (insn.traits & INSN_UNLIKELY) ||
            (insn.reads & flow->target->flags && !known_flags))
            return false;
        known_flags |= insn.writes & flow->target->flags;
        bool goes_there = insn.flow == FLOW_JUMP || insn.flow == FLOW_CALL;
        if (!goes_there && !insn_continues(&insn))
            return seen || (insn.flow != FLOW_STOP && !(insn.traits & INSN_STACK_RESET));
        site = goes_there ? insn_target_site(&insn) : insn_next_site(&insn);
    }
    return true;
}

uint64_t guess_site(const Flow *flow, uint64_t address)
{
    unsigned mask = flow->image->mode_mask;
    if (!mask || (flow_marks(flow, address) & MARK_START))
        return flow_site_at(flow, address);
    return address | (looks_like_entry(flow, address) ? 0 : mask);
}

void note_open_jump(Discovery *discovery, const PendingJump *jump)
{
    const Flow *flow = discovery->flow;
    Run run = flow_run(flow, &flow->insns.items[jump->run_start], jump->jump - jump->run_start + 1);
    const Insn *insn = &flow->insns.items[jump->jump];
    Dispatch dispatch;
    if (insn->reference_kind == REFERS_TO_TABLE)
        return;
    JumpKind kind = flow->target->classify_jump(run, &dispatch);
    if (kind == JUMP_COMPUTED || (kind == JUMP_BY_TABLE && (dispatch.mode || dispatch.is_relative)))
        set_bit(discovery, discovery->open_jumps, insn->address);
}

bool continues_function(const Discovery *discovery, uint64_t site)
{
    enum { PROLOGUE = 6, LONGEST_FUNCTION = 1 << 16 };
    const Flow *flow = discovery->flow;
    uint64_t address = flow_address(flow, site);
    Insn insn = {0};
    for (int seen = 0; seen < PROLOGUE && insn.flow == FLOW_ON && decode_site(flow, site, &insn); seen++) {
        if (insn.traits & INSN_OPENS_FRAME)
            return false;
        site = insn_next_site(&insn);
    }
    for (uint64_t at = address; at > flow->start && address - at < LONGEST_FUNCTION; at -= flow->target->alignment) {
        if (flow_marks(flow, at) & (MARK_FUNCTION | MARK_CALLED | MARK_BOUNDARY))
            return at != address && has_bit(discovery, discovery->open_jumps, at);
        if (has_bit(discovery, discovery->open_jumps, at))
            return true;
    }
    return false;
}

bool runs_into_data(const Flow *flow, uint64_t site)
{
    enum { ENOUGH = 8 };
    Insn insn = {0};
    for (int seen = 0; seen < ENOUGH && insn.flow == FLOW_ON; seen++, site = insn_next_site(&insn)) {
        unsigned marks = flow_marks(flow, flow_address(flow, site));
        if (marks & MARK_START)
            return false;
        if ((marks & MARK_DATA) || !decode_site(flow, site, &insn) ||
            (flow_marks(flow, insn_end(&insn) - 1) & MARK_DATA))
            return true;
    }
    return false;
}

bool can_keep_group(const Flow *flow, const Insn *opener)
{
    for (Insn insn = *opener; insn.next_context;)
        if ((flow_marks(flow, insn_end(&insn)) & (MARK_START | MARK_TARGET | MARK_FUNCTION)) ||
            !decode_site(flow, insn_next_site(&insn), &insn))
            return false;
    return true;
}

/* The list is a heap, with the lowest site first. */
void put_off_return(Discovery *discovery, PendingReturn item)
{
    VEC_PUSH(discovery->scratch, discovery->returns, item);
    PendingReturn *heap = discovery->returns.items;
    size_t at = discovery->returns.count - 1;
    for (; at && heap[(at - 1) / 2].site > item.site; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
}

static PendingReturn take_lowest(Discovery *discovery)
{
    PendingReturn *heap = discovery->returns.items, lowest = heap[0], last = heap[--discovery->returns.count];
    size_t at = 0, count = discovery->returns.count;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].site < heap[child].site;
        if (heap[child].site >= last.site)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return lowest;
}

/* A function that makes a call has saved its return address already, so whatever does that next is another. */
bool resume_after_call(Discovery *discovery, PendingReturn *out)
{
    Flow *flow = discovery->flow;
    *out = take_lowest(discovery);
    Insn insn;
    uint64_t site = out->site;
    while (decode_site(flow, site, &insn) && (insn.traits & INSN_PADDING) &&
           !(flow_marks(flow, insn.address) & MARK_DATA))
        site = insn_next_site(&insn);
    unsigned marks = flow_marks(flow, flow_address(flow, site));
    bool is_covered = flow_marks(flow, flow_address(flow, out->site)) & MARK_COVERED;
    if ((marks & (MARK_FUNCTION | MARK_BOUNDARY)) || runs_into_data(flow, out->site) ||
        !((is_covered && out->is_trusted) || is_plausible(flow, out->site)))
        return false;
    if (!is_covered && (insn.traits & INSN_OPENS_FRAME))
        add_marks(flow, insn.address, MARK_FUNCTION | MARK_LEADER);
    return true;
}

void add_index_entries(Discovery *discovery)
{
    Flow *flow = discovery->flow;
    VEC_EACH (entry, flow->unwind->index.entries) {
        if (entry->word != INDEX_CANNOT_UNWIND)
            add_marks(flow, entry->address, MARK_FUNCTION | MARK_LEADER);
        if (!entry->handlers || !is_code(flow, entry->address))
            continue;
        const Symbol *symbol = image_symbol_at(flow->image, entry->address);
        uint64_t site =
            symbol && symbol->is_function ? symbol->address | symbol->mode : guess_site(flow, entry->address);
        Frame frame = frame_of_entry(entry);
        add_target(discovery, site, 0, true);
        add_landing_pads(discovery, &frame, site - entry->address);
        add_proven_entry(discovery, entry->personality, MARK_TAKEN);
    }
    VEC_EACH (entry, flow->unwind->index.entries) /* a region must not reach from one entry into the next */
        add_marks(flow, entry->address, MARK_BOUNDARY);
}

#define ANY_DEPTH INT32_MAX

typedef struct {
    uint32_t block;
    int32_t depth; /* of the stack at its start */
} Visit;

static int32_t depth_after(const Flow *flow, const Block *block, int32_t depth)
{
    for (const Insn *insn = block_insns(flow, block), *end = insn + block->count; insn < end; insn++)
        depth = depth == ANY_DEPTH || (insn->traits & INSN_STACK_RESET) ? ANY_DEPTH : depth + insn->stack_growth;
    return depth;
}

static bool is_known_function(const Flow *flow, uint32_t block)
{
    return block != NO_BLOCK && flow->regions.items[flow->blocks.items[block].region].first_block == block &&
           ((flow_marks(flow, block_address(flow, block)) & (MARK_PROVEN | MARK_TRUSTED)) ||
            flow_stub_slot(flow, block));
}

/* Data can happen to end like a function, so that counts only where something calls it or points to it. Text can
 * read as a jump through a register, and without sections it cannot be told from code. */
static bool shows_function(const Flow *flow, const Block *block, int32_t depth, bool is_named)
{
    const Insn *last = block_last(flow, block);
    if (last->flow == FLOW_CALL && is_known_function(flow, block->taken))
        return true;
    bool leaves = last->flow == FLOW_RETURN || (last->flow == FLOW_JUMP && is_known_function(flow, block->taken)) ||
                  (last->flow == FLOW_JUMP_INDIRECT && flow->image->sections.count);
    return is_named && leaves && (depth == 0 || (depth == ANY_DEPTH && (last->traits & INSN_STACK_READ)));
}

static bool proves_function(const Flow *flow, uint32_t entry)
{
    enum { MOST_VISITS = 64 };
    Visit visits[MOST_VISITS + 2] = {{entry, 0}};
    bool is_named = flow_marks(flow, block_address(flow, entry)) & (MARK_CALLED | MARK_TAKEN), is_shown = false;
    for (size_t seen = 0, count = 1; seen < count && !is_shown; seen++) {
        const Block *block = &flow->blocks.items[visits[seen].block];
        const Insn *last = block_last(flow, block);
        int32_t depth = depth_after(flow, block, visits[seen].depth);
        if (insn_continues(last) && block->next == NO_BLOCK && (last->flow == FLOW_ON || last->flow == FLOW_BRANCH))
            return false;
        is_shown = shows_function(flow, block, depth, is_named);
        const uint32_t successors[] = {block->next, last->flow == FLOW_CALL ? NO_BLOCK : block->taken};
        for (size_t i = 0; i < COUNT_OF(successors) && count < MOST_VISITS; i++) {
            size_t earlier = 0;
            while (earlier < count && visits[earlier].block != successors[i])
                earlier++;
            if (earlier == count && successors[i] != NO_BLOCK)
                visits[count++] = (Visit){successors[i], depth == ANY_DEPTH || !(last->traits & INSN_CONDITIONAL)
                                                             ? depth
                                                             : depth - last->stack_growth};
        }
    }
    return is_shown;
}

/* Gives whether that is news. */
static bool trust_block(Flow *flow, uint32_t id)
{
    if (id == NO_BLOCK || (flow_marks(flow, block_address(flow, id)) & MARK_TRUSTED))
        return false;
    uint64_t start = block_address(flow, id);
    add_range_marks(flow, start, insn_end(block_last(flow, &flow->blocks.items[id])) - start, MARK_TRUSTED);
    return true;
}

static void spread_trust(Flow *flow, const Region *region)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t id = region->first_block; id < region->first_block + region->block_count; id++) {
            const Block *block = &flow->blocks.items[id];
            if (!(flow_marks(flow, block_address(flow, id)) & MARK_TRUSTED))
                continue;
            changed |= trust_block(flow, block->next);
            changed |= trust_block(flow, block->taken);
            const JumpTable *table = flow_table_of(flow, block_last(flow, block));
            for (size_t i = 0; table && i < table->targets.count; i++)
                changed |= trust_block(flow, flow_block_at(flow, table->targets.items[i]));
        }
    }
}

/* The second round has the callees that the first has proven. */
void prove_functions(Flow *flow)
{
    for (int round = 0; round < 2; round++) {
        for (uint32_t id = 0; id < flow->blocks.count; id++) {
            unsigned marks = flow_marks(flow, block_address(flow, id));
            bool is_first = flow->regions.items[flow->blocks.items[id].region].first_block == id;
            if (!(marks & MARK_PROVEN) &&
                (is_first || (marks & (MARK_CALLED | MARK_TAKEN)) == (MARK_CALLED | MARK_TAKEN)) &&
                proves_function(flow, id)) {
                add_marks(flow, block_address(flow, id), MARK_PROVEN);
                trust_block(flow, id);
            }
        }
        VEC_EACH (region, flow->regions)
            spread_trust(flow, region);
    }
}
