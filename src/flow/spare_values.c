/* spare_values.c: follow the values that hand-written code passes in the spare registers.
 *
 * A value may go through any chain of calls and pointers, and past a callee that overwrites it on other paths. One
 * false sighting would then reach nearly every function, and compiled code has many: it reads a variable that some
 * paths have not set, or the bytes above a small one. So only the lowest part is followed, and only from a function
 * that somewhere reads it where none of its own settings can reach. */
#include "flow/spare_functions.h"

typedef struct {
    uint8_t read;   /* by something that can follow, before its function returns */
    uint8_t passed; /* left alone on some way to that return */
} Fate;

typedef struct {
    Functions known;
    uint8_t *set_before, *set_in; /* for each block: by its own function, in the way of compiled code */
    uint8_t *reads;               /* for each block */
    Fate *fates;                  /* at each block's start */
    uint8_t *set_at_labels;       /* for each region */
    Fate *at_labels;
} Values;

static bool is_label(const Flow *flow, uint32_t id)
{
    return (flow->blocks.items[id].traits & (BLOCK_ENTRY | BLOCK_HANDLER)) && !flow_starts_function(flow, id);
}

static void add_set(Values *values, uint32_t to, unsigned set)
{
    const Flow *flow = values->known.flow;
    if (to != NO_BLOCK && (set & ~values->set_before[to]) && !(flow_marks(flow, block_address(flow, to)) & MARK_CALLED))
        include_for(&values->known, to, &values->set_before[to], set);
}

static void follow_settings(Functions *known, uint32_t id)
{
    Values *values = (Values *)known;
    const Flow *flow = known->flow;
    const Block *block = &flow->blocks.items[id];
    FlowKind kind = known->summaries[id].flow;
    if (values->set_at_labels[block->region] && is_label(flow, id))
        add_set(values, id, values->set_at_labels[block->region]);
    unsigned set = values->set_before[id] | values->set_in[id];
    const JumpTable *table = set ? flow_table_of(flow, block_last(flow, block)) : NULL;
    if (table) {
        VEC_EACH (target, table->targets)
            add_set(values, flow_block_at(flow, *target), set);
    } else if (kind == FLOW_JUMP_INDIRECT) {
        include_spares(known, &values->set_at_labels[block->region], set);
    } else if (!flow_is_call(kind)) {
        add_set(values, block->taken, set);
        add_set(values, block->next, set);
    } else if (block->taken != NO_BLOCK) {
        add_set(values, block->next, set & ~(unsigned)function_of(known, block->taken)->overwritten);
    }
}

static uint8_t set_afresh(const Flow *flow, const Block *block)
{
    uint8_t set = 0;
    for (const Insn *insn = block_insns(flow, block), *end = insn + block->count; insn < end; insn++)
        set |= insn->writes & (uint8_t)~insn->reads;
    return set;
}

/* Gives whether there are any. */
static bool find_reads(Values *values)
{
    Functions *known = &values->known;
    const Flow *flow = known->flow;
    for (uint32_t id = 0; id < flow->blocks.count; id++) {
        if (known->summaries[id].written & known->all)
            values->set_in[id] = set_afresh(flow, &flow->blocks.items[id]) & known->all;
        if (known->summaries[id].read & known->all)
            values->reads[id] = (uint8_t)(read_for_use(flow, &flow->blocks.items[id]) & known->all);
    }
    repeat_until_settled(known, follow_settings);
    bool has_any = false;
    VEC_EACH (region, flow->regions) {
        uint32_t end = region->first_block + region->block_count;
        uint8_t foreign = 0;
        for (uint32_t id = region->first_block; id < end; id++)
            foreign |= values->reads[id] & (uint8_t)~values->set_before[id];
        for (uint32_t id = region->first_block; id < end; id++)
            values->reads[id] &= foreign;
        has_any |= foreign;
    }
    return has_any;
}

static Fate either(Fate a, Fate b)
{
    return (Fate){a.read | b.read, a.passed | b.passed};
}

static uint8_t wanted(const Values *values, const Block *block, Fate fate)
{
    return fate.read | (fate.passed & values->known.functions[block->region].returned);
}

static bool is_stub(const Functions *known, uint32_t id)
{
    return id != NO_BLOCK && known->summaries[id].is_slot_branch && flow_stub_slot(known->flow, id);
}

static Fate after_jump(Values *values, const Block *from, uint32_t to)
{
    if (to == NO_BLOCK || is_stub(&values->known, to))
        return (Fate){0};
    add_returned(&values->known, to, values->known.functions[from->region].returned);
    return values->fates[to];
}

static Fate after_indirect_jump(Values *values, const Block *block)
{
    Functions *known = &values->known;
    const JumpTable *table = flow_table_of(known->flow, block_last(known->flow, block));
    Fate fate = {0};
    if (table && table->is_constant) {
        VEC_EACH (target, table->targets)
            fate = either(fate, after_jump(values, block, flow_block_at(known->flow, *target)));
        return fate;
    }
    include_spares(known, &known->at_pointed_return, known->functions[block->region].returned);
    return either(values->at_labels[block->region], (Fate){known->at_pointed_entry, known->all});
}

static Fate after_call(Values *values, const Block *block)
{
    Functions *known = &values->known;
    if (is_stub(known, block->taken))
        return (Fate){0};
    Fate later = call_comes_back(known, block) ? values->fates[block->next] : (Fate){0};
    Fate callee = block->taken == NO_BLOCK ? (Fate){known->at_pointed_entry, known->all} : values->fates[block->taken];
    if (block->taken == NO_BLOCK)
        include_spares(known, &known->at_pointed_return, wanted(values, block, later));
    else
        add_returned(known, block->taken, wanted(values, block, later));
    return (Fate){callee.read | (callee.passed & later.read), callee.passed & later.passed};
}

static Fate at_end(Values *values, uint32_t id)
{
    const Block *block = &values->known.flow->blocks.items[id];
    const Summary *summary = &values->known.summaries[id];
    switch (summary->is_slot_branch ? FLOW_STOP : (FlowKind)summary->flow) {
    case FLOW_CALL:
    case FLOW_CALL_INDIRECT:
        return after_call(values, block);
    case FLOW_JUMP_INDIRECT:
        return after_indirect_jump(values, block);
    case FLOW_RETURN:
        return (Fate){.passed = values->known.all};
    case FLOW_STOP:
        return (Fate){0};
    default:
        return either(after_jump(values, block, block->taken), after_jump(values, block, block->next));
    }
}

static void include_fate(Functions *known, Fate *fate, Fate more)
{
    include_spares(known, &fate->read, more.read);
    include_spares(known, &fate->passed, more.passed);
}

static void follow_values(Functions *known, uint32_t id)
{
    Values *values = (Values *)known;
    const Summary *summary = &known->summaries[id];
    uint8_t untouched = (uint8_t)~summary->written;
    Fate end = at_end(values, id), *fate = &values->fates[id];
    include_fate(known, fate, (Fate){values->reads[id] | (end.read & untouched), end.passed & untouched});
    if (is_label(known->flow, id))
        include_fate(known, &values->at_labels[known->flow->blocks.items[id].region], *fate);
    if (summary->is_pointed_to) {
        include_spares(known, &known->at_pointed_entry, fate->read);
        add_returned(known, id, known->at_pointed_return);
    }
}

const uint8_t *find_spare_values(Arena *arena, Functions functions)
{
    const Flow *flow = functions.flow;
    size_t blocks = flow->blocks.count, regions = flow->regions.count;
    Values values = {functions,
                     ARENA_NEW(arena, uint8_t, blocks),
                     ARENA_NEW(arena, uint8_t, blocks),
                     ARENA_NEW(arena, uint8_t, blocks),
                     ARENA_NEW(arena, Fate, blocks),
                     ARENA_NEW(arena, uint8_t, regions),
                     ARENA_NEW(arena, Fate, regions)};
    values.known.all = 0;
    for (unsigned i = 0; i < SPARE_REGISTERS; i++)
        values.known.all |= flow->target->spares[i] & (uint8_t)-flow->target->spares[i];
    uint8_t *held = ARENA_NEW(arena, uint8_t, blocks);
    if (!find_reads(&values))
        return held;
    repeat_until_settled(&values.known, follow_values);
    for (uint32_t id = 0; id < blocks; id++)
        held[id] = wanted(&values, &flow->blocks.items[id], at_end(&values, id));
    return held;
}
