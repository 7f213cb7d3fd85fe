/* errands.c: give each of a tool's requests its spot, and see that its values can be had there.
 *
 * A value about an instruction is worked out wherever the request is, from the registers as they were at that
 * instruction. Often nothing has changed them. If something has, the register is captured just before that. */
#include "base/sorted.h"
#include "translate/plan.h"

typedef struct {
    uint32_t what, where; /* the latest thing that was put there, and at which spot */
    uint32_t until;       /* the last spot that needs it */
} Slot;

/* One block's requests being placed. */
typedef struct {
    Plan *plan;
    uint32_t id;
    Run run;
    const RegisterUse *uses;
    const uint8_t *flags; /* live before each instruction */
    Slot slots[MOST_CAPTURED];
    size_t slots_used;
    uint32_t latest_floating;
} Placer;

static void add_errand(Placer *placer, uint32_t spot, Stage stage, Errand errand)
{
    errand.key = stop_key(placer->id, spot, stage);
    VEC_PUSH(placer->plan->scratch, placer->plan->errands, errand);
    BlockPlan *block = &placer->plan->blocks[placer->id];
    if (spot >= SPOT_BODY && spot < SPOT_TAKEN && spot - SPOT_BODY + (stage >= STAGE_CAPTURE) > block->last_stop)
        block->last_stop = spot - SPOT_BODY + (stage >= STAGE_CAPTURE);
}

static bool only_moves_stack(const Placer *placer, uint32_t index, Source reg)
{
    const Insn *insn = &placer->run.insns[index];
    return reg == placer->plan->flow->target->probes->stack_pointer && insn->stack_growth &&
           !(insn->traits & INSN_STACK_RESET);
}

static bool overwrites(const Placer *placer, uint32_t index, Source reg)
{
    return reg < NO_SOURCE && (placer->uses[index].written >> reg & 1) && !only_moves_stack(placer, index, reg);
}

/* Finds `count` slots that hold `what` from the spot `from` until `until`. Gives whether they must still be filled. */
static bool claim_slots(Placer *placer, uint32_t what, uint32_t from, uint32_t until, size_t count, Source *first)
{
    Slot *slots = placer->slots;
    size_t found = 0;
    for (size_t i = 1; i + count <= placer->slots_used && !found; i++)
        found = slots[i].what == what && slots[i].where == from ? i : 0;
    bool is_new = !found;
    for (size_t i = 1; i + count <= MOST_CAPTURED && !found; i++) {
        for (; placer->slots_used < i + count; placer->slots_used++)
            slots[placer->slots_used] = (Slot){0};
        found = slots[i].until < from && slots[i + count - 1].until < from ? i : 0;
    }
    placer->plan->is_overfull |= !found;
    for (size_t i = found; found && i < found + count; i++)
        slots[i] = (Slot){i == found ? what : UINT32_MAX, from, until > slots[i].until ? until : slots[i].until};
    *first = (Source)(FIRST_CAPTURED + found);
    return is_new;
}

/* Where a register's value at instruction `about` is to be found at instruction `at`, less `*growth`. */
static Source find_source(Placer *placer, Source reg, uint32_t about, uint32_t at, int64_t *growth)
{
    *growth = 0;
    for (uint32_t i = at; i < about; i++)
        *growth -= only_moves_stack(placer, i, reg) ? placer->run.insns[i].stack_growth : 0;
    for (uint32_t i = about; i < at; i++) {
        *growth += only_moves_stack(placer, i, reg) ? placer->run.insns[i].stack_growth : 0;
        Source captured;
        if (!overwrites(placer, i, reg) || (placer->run.insns[i].traits & INSN_INDIVISIBLE))
            continue;
        if (claim_slots(placer, reg + 1U, SPOT_BODY + i, SPOT_BODY + at, 1, &captured))
            add_errand(placer, SPOT_BODY + i, STAGE_CAPTURE,
                       (Errand){.action = {ACTION_CAPTURE, .subject = reg, .amount = captured}});
        return captured;
    }
    return reg;
}

static Source measure(Placer *placer, const Value *value, uint32_t at)
{
    enum { ARGUMENTS = 5 };
    Plan *plan = placer->plan;
    uint32_t spot = SPOT_BODY + value->instruction;
    Source first;
    if (!claim_slots(placer, NO_SOURCE + 1U + value->operand, spot, SPOT_BODY + at, 2, &first))
        return first;
    Access accesses[MOST_ACCESSES], *access = &accesses[value->operand];
    plan->flow->target->probes->accesses(&placer->run.insns[value->instruction],
                                         run_bytes(placer->run, value->instruction), accesses);
    const Formula arguments[ARGUMENTS] = {formula_of(FORMULA_SUM, NO_SOURCE, first - FIRST_CAPTURED),
                                          formula_of(FORMULA_SUM, NO_SOURCE, (int64_t)access->measure), access->address,
                                          formula_of(FORMULA_SUM, access->count, 0),
                                          formula_of(FORMULA_SUM, access->other, 0)};
    Action action = {ACTION_CALL, ARGUMENTS, .probe = plan->request->probes->helpers.measure,
                     .values = arena_copy(plan->scratch, arguments, sizeof arguments)};
    add_errand(placer, spot, STAGE_MEASURES, (Errand){.action = action});
    return first;
}

static Formula formula_at(Placer *placer, const Value *value, uint32_t at)
{
    Formula formula = value->formula;
    int64_t growth = 0, ignored;
    if (value->kind == VALUE_NOTE)
        return formula_of(FORMULA_SUM, NOTE_SLOT, 0);
    if (value->kind == VALUE_MEASURED_ADDRESS || value->kind == VALUE_MEASURED_SIZE)
        return formula_of(FORMULA_SUM, (Source)(measure(placer, value, at) + (value->kind == VALUE_MEASURED_SIZE)), 0);
    if (value->kind == VALUE_ABOUT) {
        formula.base = find_source(placer, formula.base, value->instruction, at, &growth);
        formula.index = find_source(placer, formula.index, value->instruction, at, &ignored);
    }
    formula.offset += growth;
    return formula;
}

/* The first instruction before which the value is already settled. */
static uint32_t earliest_for(const Placer *placer, const Value *value)
{
    uint32_t at = value->instruction;
    if (value->kind == VALUE_HERE || value->kind == VALUE_NOTE)
        return 0;
    if (value->kind != VALUE_ABOUT || value->formula.kind == FORMULA_TAKEN || (value->formula.traits & FORMULA_LOADS))
        return at;
    while (at > placer->latest_floating && !overwrites(placer, at - 1, value->formula.base) &&
           !overwrites(placer, at - 1, value->formula.index))
        at--;
    return at;
}

/* For a request that can be anywhere, and those that depend on it: as early as the flags are dead. */
static uint32_t choose_instruction(Placer *placer, const Request *request, const Request *end)
{
    uint32_t earliest = placer->latest_floating;
    do {
        for (size_t i = 0; i < request->action.value_count; i++) {
            uint32_t settled = earliest_for(placer, &request->values[i]);
            earliest = settled > earliest ? settled : earliest;
        }
    } while (++request < end && request->depth);
    uint32_t at = earliest;
    while (at < placer->run.count && placer->flags[at])
        at++;
    return placer->latest_floating = at < placer->run.count ? at : earliest;
}

/* The nearest point that is not inside an exclusive sequence: a later one, if the block has any. */
static uint32_t outside_exclusive(const Placer *placer, uint32_t at)
{
    uint32_t later = at;
    while (later < placer->run.count && (placer->run.insns[later].traits & INSN_INDIVISIBLE))
        later++;
    while (later == placer->run.count && at && (placer->run.insns[at].traits & INSN_INDIVISIBLE))
        at--;
    return later < placer->run.count ? later : at;
}

static void place_request(Placer *placer, const Request *request, const Request *end)
{
    static const uint32_t spots[] = {[POINT_RETURN] = SPOT_RETURN,
                                     [POINT_ARRIVAL] = SPOT_ARRIVAL,
                                     [POINT_TAKEN] = SPOT_TAKEN,
                                     [POINT_NEXT] = SPOT_NEXT};
    bool is_in_body = request->point >= POINT_AFTER && request->point <= POINT_ANYWHERE;
    uint32_t at = request->point > POINT_ANYWHERE ? (uint32_t)placer->run.count : request->index;
    if (request->point == POINT_TAKEN && (placer->run.insns[at - 1].traits & INSN_CONDITIONAL))
        at--; /* it is sure to be made, but has not been */
    if (request->point == POINT_ANYWHERE)
        at = request->depth ? placer->latest_floating : choose_instruction(placer, request, end);
    if (is_in_body && at < placer->run.count)
        at = outside_exclusive(placer, at);
    Errand errand = {.action = request->action, request->guard, request->depth};
    errand.action.values = ARENA_NEW(placer->plan->scratch, Formula, request->action.value_count);
    for (size_t i = 0; i < request->action.value_count; i++)
        errand.action.values[i] = formula_at(placer, &request->values[i], at);
    Stage stage = request->point == POINT_AFTER ? STAGE_AFTER : STAGE_REQUESTS;
    add_errand(placer, is_in_body ? SPOT_BODY + at : spots[request->point],
               request->skips   ? STAGE_SKIP
               : request->guard ? STAGE_GUARDED
                                : stage,
               errand);
    placer->plan->skips_some |= request->skips;
    placer->plan->blocks[placer->id].is_replaced |= request->skips && !is_in_body;
}

void plan_errands(Plan *plan)
{
    const Probes *probes = plan->request->probes;
    const Flow *flow = plan->flow;
    uint32_t first_block = plan->region->first_block;
    const Request *request = probes->requests.items + VEC_COUNT_BELOW(probes->requests, first_block);
    const Request *end =
        probes->requests.items + VEC_COUNT_BELOW(probes->requests, first_block + plan->region->block_count);
    if (probes->is_excluded[plan->source->region] || (request == end && !probes->has_clock))
        return;
    plan->needs.whole_blocks = plan->has_clock = probes->has_clock;
    plan_register_uses(plan);
    Placer placer = {.plan = plan, .id = NO_BLOCK};
    for (; request < end; request++) {
        if (placer.id != request->block - first_block) {
            placer.id = (uint32_t)request->block - first_block;
            placer.run = block_run(flow, &plan->source[placer.id]);
            placer.uses = plan->blocks[placer.id].uses;
            placer.flags = plan->blocks[placer.id].live_flags;
            placer.slots_used = placer.latest_floating = 0;
        }
        place_request(&placer, request, end);
        raise_needs(&plan->needs, (ProbeNeeds){.captured_count = (uint32_t)placer.slots_used,
                                               .whole_blocks = placer.slots_used || request->point == POINT_ANYWHERE});
    }
}
