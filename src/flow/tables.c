/* tables.c: find the tables behind indirect jumps.
 *
 * The result is a guess that the copy checks as it runs, so it need only be right nearly always. Where the jump does
 * not show its table, as when the address was loaded before a loop, the tables that the function names are tried. */
#include "flow/discovery.h"

#include <stdlib.h>

enum { LONGEST_TABLE = 1 << 16 };

typedef struct {
    uint64_t address;
    uint64_t written; /* the registers that it is loaded into */
    bool has_entries; /* its targets have been made entries */
} Candidate;

/* The function around the jump being resolved, and the tables and targets already found in it. */
typedef struct {
    uint64_t start, end;
    uint8_t mode; /* of the jump */
    VEC(Candidate) candidates;
    bool has_candidates;
    size_t first_table;
} Scope;

static bool divides_functions(const Flow *flow, uint64_t address)
{
    unsigned marks = flow_marks(flow, address);
    return (marks & (MARK_FUNCTION | MARK_BOUNDARY)) ||
           (flow->target->mixes_data && (marks & (MARK_CALLED | MARK_COVERED)) == MARK_CALLED);
}

static void enter_scope(const Flow *flow, uint64_t address, Scope *scope)
{
    if (address >= scope->start && address < scope->end)
        return;
    *scope = (Scope){address, address + 1, .first_table = flow->tables.count};
    while (scope->start > flow->start && !divides_functions(flow, scope->start))
        scope->start--;
    while (scope->end < flow->end && !divides_functions(flow, scope->end))
        scope->end++;
}

static uint64_t entry_target(const Flow *flow, const Dispatch *shape, uint64_t table, uint64_t index)
{
    uint64_t entry = table + index * shape->entry_size;
    if (shape->is_code || !shape->is_relative)
        return (shape->is_code ? entry : pointer_at(flow, entry)) | shape->mode;
    Reader in = reader_of(image_bytes_at(flow->image, entry));
    uint64_t offset = shape->is_unsigned ? get_uint(&in, shape->entry_size) : (uint64_t)get_int(&in, shape->entry_size);
    return in.failed ? 0 : ((shape->origin ? shape->origin : table) + (offset << shape->shift)) | shape->mode;
}

static bool is_in_scope(const Scope *scope, uint64_t address)
{
    return address >= scope->start && address < scope->end;
}

/* The steps of an unrolled loop run on into one another, up to the last. */
static bool runs_on_to(const Flow *flow, uint64_t site, uint64_t end)
{
    Insn insn;
    for (; flow_address(flow, site) < end; site = insn_next_site(&insn))
        if (!decode_at(flow, image_bytes_at(flow->image, flow_address(flow, site)), site, &insn) ||
            (insn.flow != FLOW_ON && insn.flow != FLOW_JUMP))
            return false;
    return flow_address(flow, site) == end;
}

/* There is one bit for every 4 bytes, and an entry can be shorter. */
static bool starts_something_else(const Discovery *discovery, uint64_t table, uint64_t entry)
{
    return entry / 4 != table / 4 && has_bit(discovery, discovery->referenced, entry);
}

/* Without a tested bound, a table ends at the next thing that has a name, or where its entries stop making sense. */
static JumpTable read_table(Discovery *discovery, const Scope *scope, const Dispatch *shape, uint64_t address)
{
    Flow *flow = discovery->flow;
    JumpTable table = {.address = address};
    bool is_tested = shape->bound && !shape->bound_is_firm;
    uint64_t end = UINT64_MAX; /* a table among the code ends before any target that follows it */
    for (uint64_t index = 0; index < (shape->bound ? shape->bound : LONGEST_TABLE); index++) {
        uint64_t site = entry_target(flow, shape, address, index), target = flow_address(flow, site);
        unsigned marks = flow_marks(flow, target);
        if (site - target != scope->mode || !agrees_with_code(flow, site) ||
            address + (index + 1) * shape->entry_size > end ||
            (shape->is_code && index && !runs_on_to(flow, site - shape->entry_size, target)))
            break;
        if (flow->target->mixes_data && !shape->is_code && target >= address && target < end)
            end = target;
        if (!is_code(flow, target) || (marks & (MARK_INSIDE | MARK_START)) == MARK_INSIDE ||
            starts_something_else(discovery, address, address + index * shape->entry_size))
            break;
        if (!is_tested && !is_in_scope(scope, target) && !(marks & (MARK_COVERED | MARK_START)))
            break;
        if (end <= address + index * shape->entry_size)
            break;
        VEC_PUSH(flow->arena, table.targets, target);
    }
    return table;
}

/* The loader's last writes go to RELRO, and so do a few of libc's own; but none changes a table of labels. */
static bool is_constant(const Flow *flow, const Scope *scope, const JumpTable *table)
{
    const GElf_Phdr *relro = image_segment(flow->image, PT_GNU_RELRO);
    if (!(image_segment_at(flow->image, table->address)->p_flags & PF_W))
        return true;
    bool has_label = false;
    VEC_EACH (target, table->targets)
        has_label |= is_in_scope(scope, *target) && *target != scope->start;
    return has_label && relro && table->address - relro->p_vaddr < relro->p_memsz;
}

static void find_candidates(Discovery *discovery, Scope *scope)
{
    const Flow *flow = discovery->flow;
    VEC(Insn) run = {0};
    for (uint64_t address = scope->start; !scope->has_candidates && address < scope->end; address++) {
        Insn insn;
        Slice bytes = flow_marks(flow, address) & MARK_START ? image_bytes_at(flow->image, address) : (Slice){0};
        if (!bytes.size || !flow->target->decode(bytes, flow_site_at(flow, address), &insn))
            continue;
        run.count = run.count && insn_end(&VEC_LAST(run)) == address && flow->target->refine ? run.count : 0;
        VEC_PUSH(discovery->scratch, run, insn);
        refine_last(flow, run.items, run.count);
        if (VEC_LAST(run).reference_kind == REFERS_TO_ADDRESS)
            VEC_PUSH(discovery->scratch, scope->candidates,
                     (Candidate){insn_reference(&VEC_LAST(run)),
                                 .written = flow->target->register_use(&insn, bytes.data).written});
    }
    scope->has_candidates = true;
}

static const JumpTable *known_table(const Flow *flow, const Scope *scope, uint64_t address)
{
    for (size_t i = scope->first_table; i < flow->tables.count; i++)
        if (flow->tables.items[i].address == address)
            return &flow->tables.items[i];
    return NULL;
}

static bool has_short_offsets(const Dispatch *shape)
{
    return shape->origin && shape->bound && shape->entry_size < 4;
}

/* Nearly any short offset from an origin in the function stays in it. So such a table must fit to its last entry, and
 * scores for each new target that the instruction before does not run on to. */
static int score_of(const Discovery *discovery, const Scope *scope, const Dispatch *shape, uint64_t table)
{
    const Flow *flow = discovery->flow;
    int score = 0;
    for (uint64_t index = 0, previous = 0; index < shape->bound; index++) {
        uint64_t target = entry_target(flow, shape, table, index), before = target - flow->target->alignment;
        if (!is_in_scope(scope, target) || starts_something_else(discovery, table, table + index * shape->entry_size))
            return 0;
        Insn insn;
        if (target != previous && decode_at(flow, image_bytes_at(flow->image, before), before, &insn))
            score += insn.flow != FLOW_ON || (insn.traits & INSN_PADDING) ? 1 : -1;
        previous = target;
    }
    return score;
}

static size_t choose_short_table(const Discovery *discovery, const Scope *scope, const Dispatch *shape,
                                 uint64_t *choice)
{
    int best = 0;
    VEC_EACH (candidate, scope->candidates) {
        int score = known_table(discovery->flow, scope, candidate->address)
                        ? 0
                        : score_of(discovery, scope, shape, candidate->address);
        *choice = score > best ? candidate->address : *choice;
        best = score > best ? score : best;
    }
    return best > 0;
}

static bool leads_into_scope(const Flow *flow, const Scope *scope, const Dispatch *shape, uint64_t table)
{
    for (uint64_t index = 0; index < 2; index++) {
        uint64_t target = flow_address(flow, entry_target(flow, shape, table, index));
        if (is_in_scope(scope, target) && target != scope->start)
            return true;
    }
    return false;
}

static void use_table(Discovery *discovery, const Scope *scope, const PendingJump *jump, const Dispatch *shape,
                      uint64_t address)
{
    Flow *flow = discovery->flow;
    Insn *insn = &flow->insns.items[jump->jump];
    const JumpTable *known = insn->traits & INSN_CONDITIONAL ? NULL : known_table(flow, scope, address);
    if (!known || (shape->bound > known->targets.count && !shape->bound_is_firm)) {
        JumpTable table = read_table(discovery, scope, shape, address);
        if (!table.targets.count)
            return;
        table.is_constant = is_constant(flow, scope, &table);
        table.unbounded_step = shape->bound || (insn->traits & INSN_CONDITIONAL) ? 0 : (uint8_t)shape->entry_size;
        add_range_marks(flow, address, shape->is_code ? 0 : table.targets.count * shape->entry_size, MARK_DATA);
        if (insn->traits & INSN_CONDITIONAL)
            VEC_PUSH(flow->arena, table.targets, insn_end(insn));
        VEC_EACH (target, table.targets)
            add_target(discovery, *target | scope->mode, 0,
                       jump->is_trusted && is_plausible(flow, *target | scope->mode));
        for (size_t i = 0; table.is_constant && (shape->base == NO_REGISTER || shape->is_whole) && !shape->is_code &&
                           i < table.targets.count;
             i++)
            set_bit(discovery, discovery->in_tables, address + i * shape->entry_size);
        VEC_PUSH(flow->arena, flow->tables, table);
        known = &VEC_LAST(flow->tables);
    }
    insn->reference_kind = REFERS_TO_TABLE;
    insn->reference = (int32_t)(known - flow->tables.items);
}

/* How many of the function's tables are ever loaded into one of these registers, and the last of them. */
static size_t count_choices(const Flow *flow, const Scope *scope, const Dispatch *shape, uint64_t registers,
                            uint64_t *choice)
{
    size_t choices = 0;
    VEC_EACH (candidate, scope->candidates)
        if ((candidate->written & registers) && candidate->address != *choice &&
            leads_into_scope(flow, scope, shape, candidate->address)) {
            *choice = candidate->address;
            choices++;
        }
    return choices;
}

/* If just one of the function's tables is ever loaded into the base register, that is the one. So is the only one that
 * it has, which may have waited on the stack. Otherwise the jump is looked up, and the targets of them all become
 * entries. */
static void guess_table(Discovery *discovery, Scope *scope, const PendingJump *jump, const Dispatch *shape)
{
    const Flow *flow = discovery->flow;
    uint64_t choice = 0;
    size_t choices = 0;
    find_candidates(discovery, scope);
    if (has_short_offsets(shape))
        choices = choose_short_table(discovery, scope, shape, &choice);
    else if (shape->base != NO_REGISTER &&
             !(choices = count_choices(flow, scope, shape, UINT64_C(1) << shape->base, &choice)))
        choices = count_choices(flow, scope, shape, UINT64_MAX, &choice);
    if (choices == 1) {
        use_table(discovery, scope, jump, shape, choice);
        return;
    }
    Dispatch unbounded = *shape;
    unbounded.bound = 0;
    VEC_EACH (candidate, scope->candidates) {
        if (candidate->has_entries || has_short_offsets(shape) ||
            !leads_into_scope(flow, scope, shape, candidate->address))
            continue;
        JumpTable table = read_table(discovery, scope, &unbounded, candidate->address);
        VEC_EACH (target, table.targets)
            if (is_plausible(flow, *target | scope->mode))
                add_target(discovery, *target | scope->mode, MARK_TAKEN,
                           jump->is_trusted && is_in_scope(scope, *target));
        candidate->has_entries = true;
    }
}

static int compare_jumps(const void *left, const void *right, void *context)
{
    const Insn *insns = context;
    return insns[((const PendingJump *)left)->jump].address < insns[((const PendingJump *)right)->jump].address ? -1
                                                                                                                : 1;
}

void resolve_jumps(Discovery *discovery)
{
    static const Dispatch usual_shape = {.entry_size = 4, .is_relative = true, .base = NO_REGISTER};
    Flow *flow = discovery->flow;
    Scope scope = {0};
    qsort_r(discovery->jumps.items, discovery->jumps.count, sizeof(PendingJump), compare_jumps, flow->insns.items);
    VEC_EACH (jump, discovery->jumps) {
        const Insn *first = &flow->insns.items[jump->run_start];
        Run run = flow_run(flow, first, jump->jump - jump->run_start + 1);
        Dispatch dispatch;
        JumpKind kind = flow->target->classify_jump(run, &dispatch);
        if (kind == JUMP_TO_POINTER)
            continue;
        enter_scope(flow, flow->insns.items[jump->jump].address, &scope);
        scope.mode = first->mode;
        if (kind == JUMP_BY_TABLE && dispatch.table)
            use_table(discovery, &scope, jump, &dispatch, dispatch.table);
        else
            guess_table(discovery, &scope, jump, kind == JUMP_BY_TABLE ? &dispatch : &usual_shape);
    }
    discovery->jumps.count = 0;
}

/* The code that names the next table may have been found only after this one was read. */
void trim_tables(Discovery *discovery)
{
    VEC_EACH (table, discovery->flow->tables)
        for (size_t i = 1; table->unbounded_step && i < table->targets.count; i++)
            if (starts_something_else(discovery, table->address, table->address + i * table->unbounded_step))
                table->targets.count = i;
}
