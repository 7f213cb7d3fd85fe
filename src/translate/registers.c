/* registers.c: which registers are live in a region, so that probes save no others.
 *
 * All are taken to be live wherever control leaves the region, but for its free spares. A signal handler or a landing
 * pad can take over at an instruction that faults, so such a one kills nothing, and keeps the callee-saved registers.
 * Code without unwinding tables may have any arrangement with its handlers, so there everything is live.
 *
 * A target with a Convention needs registers even to count. It has the module's own analysis to go by where control
 * leaves, and takes its scratch registers to be no handler's business. */
#include "translate/plan.h"

#define ALL_REGISTERS UINT64_MAX

void plan_register_uses(Plan *plan)
{
    const Flow *flow = plan->flow;
    for (uint32_t id = 0; id < plan->region->block_count; id++) {
        Run run = block_run(flow, &plan->source[id]);
        BlockPlan *block = &plan->blocks[id];
        block->uses = ARENA_NEW(plan->scratch, RegisterUse, run.count);
        block->live_flags = ARENA_NEW(plan->scratch, uint8_t, run.count);
        uint8_t flags = plan->source[id].flags_out;
        for (size_t i = run.count; i--;) {
            block->uses[i] = flow->target->register_use(&run.insns[i], run_bytes(run, i));
            block->live_flags[i] = flags = live_before(&run.insns[i], flags) & flow->target->flags;
        }
    }
}

uint64_t live_registers_at(const Plan *plan, uint32_t block)
{
    return block == NO_BLOCK ? ALL_REGISTERS : plan->blocks[block].live[0];
}

static uint64_t live_after_block(const Plan *plan, uint32_t id)
{
    const GraphBlock *block = &plan->graph.blocks.items[id];
    if (plan->flow->live_registers)
        return plan->flow->live_registers[plan->region->first_block + id].out |
               (block->next == NO_BLOCK ? 0 : live_registers_at(plan, block->next)) |
               (block->taken == NO_BLOCK ? 0 : live_registers_at(plan, block->taken));
    if (block->ending == END_FALL || block->ending == END_JUMP || block->ending == END_BRANCH)
        return (block->ending == END_JUMP ? 0 : live_registers_at(plan, block->next)) |
               (block->ending == END_FALL ? 0 : live_registers_at(plan, block->taken));
    uint64_t live = ALL_REGISTERS;
    for (unsigned i = 0; i < SPARE_REGISTERS; i++)
        live &= plan->source[id].free_spares >> i & 1 ? ~plan->flow->target->probes->spares[i] : ALL_REGISTERS;
    return live;
}

static uint64_t register_bit(Source source)
{
    return source < NO_SOURCE ? UINT64_C(1) << source : 0;
}

/* What a probe is given must not be overwritten by an earlier one. */
static void add_probed_registers(const Plan *plan)
{
    VEC_EACH (errand, plan->errands) {
        uint32_t id = key_owner(errand->key), spot = key_spot(errand->key);
        if (spot > SPOT_NEXT)
            continue;
        uint64_t *live = &plan->blocks[id].live[spot < SPOT_BODY    ? 0
                                                : spot < SPOT_TAKEN ? spot - SPOT_BODY
                                                                    : plan->source[id].count];
        if (key_stage(errand->key) == STAGE_CAPTURE)
            *live |= register_bit((Source)errand->action.subject);
        for (size_t i = 0; i < errand->action.value_count; i++)
            *live |= register_bit(errand->action.values[i].base) | register_bit(errand->action.values[i].index);
    }
}

void plan_live_registers(Plan *plan)
{
    const Convention *convention = plan->flow->target->convention;
    bool has_frame = plan->region->traits & REGION_HAS_FRAME,
         is_trusted = (has_frame || convention) && !plan->skips_some;
    uint64_t killed_by_fault = !convention ? 0 : has_frame ? convention->scratch : convention->transient;
    uint64_t kept_by_fault = !convention                                  ? plan->flow->target->probes->callee_saved
                             : !has_frame                                 ? ~convention->transient
                             : plan->region->traits & REGION_HAS_HANDLERS ? ~convention->scratch
                                                                          : 0;
    for (uint32_t id = 0; id < plan->region->block_count; id++) {
        size_t size = (plan->source[id].count + 1) * sizeof(uint64_t);
        plan->blocks[id].live = memset(ARENA_NEW(plan->scratch, char, size), is_trusted ? 0 : UINT8_MAX, size);
    }
    add_probed_registers(plan);
    for (bool has_changed = is_trusted; has_changed;) {
        has_changed = false;
        for (uint32_t id = plan->region->block_count; id--;) {
            const BlockPlan *block = &plan->blocks[id];
            uint64_t before = block->live[0], *live = &block->live[plan->source[id].count];
            *live |= live_after_block(plan, id);
            for (const RegisterUse *use = block->uses + plan->source[id].count; use-- > block->uses; live--)
                live[-1] |= (use->read & (*live | ~(uint64_t)use->sometimes_written)) |
                            (use->may_fault ? (*live & ~(use->written & killed_by_fault)) | kept_by_fault
                                            : *live & ~use->written);
            has_changed |= block->live[0] != before;
        }
    }
}
