/* graph.c: turn a region's blocks into the graph that is counted, and decide which jump tables get a twin. */
#include "base/sorted.h"
#include "translate/plan.h"

static uint32_t within(const Plan *plan, uint32_t block)
{
    uint32_t local = block - plan->region->first_block;
    return block != NO_BLOCK && local < plan->region->block_count ? local : NO_BLOCK;
}

/* Whether every path from a block soon overwrites the register. */
static bool is_overwritten(const Flow *flow, uint32_t start, unsigned reg)
{
    enum { MOST_BLOCKS = 8 };
    uint32_t blocks[MOST_BLOCKS + 2] = {start};
    for (size_t seen = 0, count = 1; seen < count; seen++) {
        if (blocks[seen] == NO_BLOCK || count > MOST_BLOCKS)
            return false;
        const Block *block = &flow->blocks.items[blocks[seen]];
        Run run = block_run(flow, block);
        RegisterUse use = {0};
        for (size_t i = 0; i < run.count && !((use.read | use.written) >> reg & 1); i++)
            use = flow->target->register_use(&run.insns[i], run_bytes(run, i));
        FlowKind kind = block_last(flow, block)->flow;
        if ((use.read >> reg & 1) || kind == FLOW_SYSTEM)
            return false;
        if (use.written >> reg & 1)
            continue;
        if (kind != FLOW_ON && kind != FLOW_JUMP && kind != FLOW_BRANCH && kind != FLOW_CALL)
            return false;
        if (kind != FLOW_ON)
            blocks[count++] = block->taken;
        if (kind == FLOW_ON || kind == FLOW_BRANCH)
            blocks[count++] = block->next;
    }
    return true;
}

static uint32_t find_twin(Plan *plan, const JumpTable *table, uint8_t result, uint64_t jump)
{
    for (size_t i = plan->twins.count; i--;)
        if (plan->twins.items[i].table == table && plan->twins.items[i].result == result)
            return (uint32_t)i;
    RegionGraph *graph = &plan->graph;
    Twin twin = {table, result, jump, .first_case = (uint32_t)graph->cases.count, .first_pointer = plan->pointer_count};
    uint64_t *targets = arena_copy(plan->scratch, table->targets.items, table->targets.count * sizeof *targets);
    sort_by_address(targets, table->targets.count, sizeof *targets);
    for (size_t i = 0; i < table->targets.count; i++) {
        if (i && targets[i] == targets[i - 1])
            continue;
        uint32_t block = flow_block_at(plan->flow, targets[i]);
        bool restores = result != NO_REGISTER && !is_overwritten(plan->flow, block, result);
        VEC_PUSH(plan->scratch, graph->cases,
                 (GraphCase){targets[i], graph->table_count, .block = within(plan, block)});
        VEC_PUSH(plan->scratch, plan->cases, (CasePlan){.restores_result = restores});
        twin.case_count++;
    }
    plan->pointer_count += plan->flow->target->has_inline_twins ? 0 : 1 + (uint32_t)table->targets.count;
    VEC_PUSH(plan->scratch, plan->twins, twin);
    return graph->table_count++;
}

static void make_entry(Plan *plan, uint32_t block)
{
    if (block != NO_BLOCK)
        plan->graph.blocks.items[block].is_entry = true;
}

/* The checks in front of a twin change the flags, so they must be dead at every target. */
static void plan_indirect_jump(Plan *plan, uint32_t id)
{
    const Flow *flow = plan->flow;
    const Block *source = &plan->source[id];
    const JumpTable *table = flow_table_of(flow, block_last(flow, source));
    Dispatch *dispatch = &plan->blocks[id].dispatch;
    if (!table)
        return;
    if (flow_can_use_twin(flow, source, dispatch) && plan->blocks[id].last_stop <= dispatch->load) {
        plan->graph.blocks.items[id].ending = END_DISPATCH;
        plan->graph.blocks.items[id].next = NO_BLOCK;
        plan->graph.blocks.items[id].table =
            find_twin(plan, table, dispatch->result, block_last(flow, source)->address);
        return;
    }
    VEC_EACH (target, table->targets)
        make_entry(plan, within(plan, flow_block_at(flow, *target)));
}

bool is_sealed_call(const Plan *plan, const Block *source)
{
    const Relocation *slot = plan->flow->target->seals_calls ? flow_stub_slot(plan->flow, source->taken) : NULL;
    return slot && flow_slot_is_sealed(plan->flow, slot);
}

bool can_test_slot(const Flow *flow, const Block *jump)
{
    return !flow->target->spares[0] || (jump->free_spares & 1);
}

uint32_t expected_callee(const Plan *plan, const Block *source)
{
    const Flow *flow = plan->flow;
    const Insn *last = block_last(flow, source);
    bool can_test = flow->target->put_slot_test && last->flow == FLOW_CALL && !plan->request->precise &&
                    (source->next == NO_BLOCK || within(plan, source->next) != NO_BLOCK) && source->taken != NO_BLOCK &&
                    can_test_slot(flow, &flow->blocks.items[source->taken]);
    bool needs_no_test = last->flow == FLOW_JUMP && is_sealed_call(plan, source);
    const Relocation *slot = can_test || needs_no_test ? flow_stub_slot(flow, source->taken) : NULL;
    uint32_t callee = slot && slot->is_defined_here ? flow_block_for(flow, slot->value) : NO_BLOCK;
    if (callee == NO_BLOCK || (needs_no_test && block_insns(flow, &flow->blocks.items[callee])->mode != last->mode))
        return NO_BLOCK;
    return flow->blocks.items[callee].traits & BLOCK_ENTRY ? callee : NO_BLOCK;
}

static bool can_go_unseen(const Plan *plan, const Block *source, uint32_t stub)
{
    const Probes *probes = plan->request->probes;
    uint32_t region = plan->flow->blocks.items[stub].region;
    size_t request = VEC_COUNT_BELOW(probes->requests, stub);
    return region != source->region && probes->counts_flow[region] == probes->counts_flow[source->region] &&
           (request == probes->requests.count || probes->requests.items[request].block != stub);
}

/* A branch to a stub for another module's symbol can go through the stub's slot itself, and a call to a thunk can just
 * set its register. */
static bool can_skip_stub(const Plan *plan, const Block *source, FlowKind kind)
{
    const Relocation *slot = flow_stub_slot(plan->flow, source->taken);
    bool leaves =
        slot && !slot->is_defined_here && (kind == FLOW_JUMP || (kind == FLOW_CALL && !plan->request->precise));
    bool is_thunk = kind == FLOW_CALL && flow_thunk_register(plan->flow, source->taken) != NO_REGISTER;
    if (!(leaves || is_thunk || expected_callee(plan, source) != NO_BLOCK) || plan->flow->options.is_hosted ||
        plan->request->probes->has_clock)
        return false;
    uint32_t second = plan->flow->blocks.items[source->taken].taken;
    return can_go_unseen(plan, source, source->taken) && (second == NO_BLOCK || can_go_unseen(plan, source, second));
}

static GraphBlock describe_block(Plan *plan, const Block *source)
{
    static const uint8_t endings[] = {
        [FLOW_ON] = END_FALL,      [FLOW_JUMP] = END_JUMP,           [FLOW_BRANCH] = END_BRANCH,
        [FLOW_CALL] = END_CALL,    [FLOW_JUMP_INDIRECT] = END_LEAVE, [FLOW_CALL_INDIRECT] = END_LEAVE,
        [FLOW_RETURN] = END_LEAVE, [FLOW_SYSTEM] = END_LEAVE,        [FLOW_STOP] = END_LEAVE,
    };
    const Insn *first = block_insns(plan->flow, source), *last = block_last(plan->flow, source);
    const bool *has_door = plan->request->has_door;
    bool is_conditional = last->traits & INSN_CONDITIONAL;
    Ending ending = is_conditional ? END_BRANCH : endings[last->flow];
    GraphBlock block = {
        .address = first->address,
        .target = last->reference_kind == REFERS_TO_TARGET ? insn_reference(last) : 0,
        .first = (uint32_t)plan->graph.lengths.count,
        .instructions = source->count,
        .taken = ending == END_JUMP || last->flow == FLOW_BRANCH ? within(plan, source->taken) : NO_BLOCK,
        .next = ending == END_FALL || ending == END_BRANCH ? within(plan, source->next) : NO_BLOCK,
        .ending = (uint8_t)ending,
        .is_entry = (source->traits & BLOCK_ENTRY) || (has_door && has_door[source - plan->flow->blocks.items]),
        .is_second_entry = flow_is_second_entry(plan->flow, (uint32_t)(source - plan->flow->blocks.items)),
        .skips_stub = !plan->skips_some && !is_conditional && can_skip_stub(plan, source, last->flow),
        .mode = first->mode,
    };
    for (const Insn *insn = first; insn <= last; insn++)
        VEC_PUSH(plan->scratch, plan->graph.lengths, insn->length);
    return block;
}

/* A block that nothing in the region leads to must be an entry; after a computed jump, any block may be. */
static void add_hidden_entries(Plan *plan)
{
    RegionGraph *graph = &plan->graph;
    bool *is_reached = ARENA_NEW(plan->scratch, bool, graph->blocks.count), has_computed_jump = false;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        has_computed_jump |= plan->source[id].traits & BLOCK_COMPUTED_JUMP;
        if (block->taken != NO_BLOCK && block->taken != id)
            is_reached[block->taken] = true;
        if (block->next != NO_BLOCK)
            is_reached[block->next] = true;
    }
    VEC_EACH (choice, graph->cases)
        if (choice->block != NO_BLOCK)
            is_reached[choice->block] = true;
    for (uint32_t id = 0; id < graph->blocks.count; id++)
        if (has_computed_jump || !is_reached[id])
            make_entry(plan, id);
}

void plan_graph(Arena *scratch, const TranslateRequest *request, uint32_t region, Plan *plan)
{
    const Flow *flow = request->flow;
    *plan = (Plan){scratch, request, flow, .region = &flow->regions.items[region], .base = NO_REGISTER};
    uint32_t count = plan->region->block_count;
    plan->source = &flow->blocks.items[plan->region->first_block];
    plan->blocks = ARENA_NEW(scratch, BlockPlan, count);
    plan->counts_flow = request->probes->counts_flow[region];
    plan_errands(plan);
    VEC_RESERVE(scratch, plan->graph.blocks, count);
    for (uint32_t id = 0; id < count; id++)
        VEC_PUSH(scratch, plan->graph.blocks, describe_block(plan, &plan->source[id]));
    for (uint32_t id = 0; id < count; id++) {
        const Block *source = &plan->source[id];
        FlowKind kind = block_last(flow, source)->flow;
        if (kind == FLOW_JUMP_INDIRECT)
            plan_indirect_jump(plan, id);
        Ending ending = plan->graph.blocks.items[id].ending;
        if (id + 1 < count && within(plan, source->next) == id + 1 && ending != END_DISPATCH)
            plan->blocks[id + 1].arrival =
                ending == END_FALL || ending == END_BRANCH ? ARRIVES_DIRECTLY : ARRIVES_BY_RETURN;
    }
    add_hidden_entries(plan);
}
