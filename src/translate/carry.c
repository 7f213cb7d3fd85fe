/* carry.c: pass the address of the counters along calls and returns, so that it need not be found again (base.c).
 *
 * Neighbouring regions share a page of counters. A region that leaves the Convention's `carrier` idle keeps its page
 * there throughout, so a direct call can hand the page over, and a return hands it back. Between two pages it takes one
 * addition. Whatever might run other code on the way back, such as a jump through a pointer, rules the second out. */
#include "abi/profile.h"
#include "translate/plan.h"

enum { PAGE_ALIGNMENT = 4096 };

typedef struct {
    const TranslateRequest *request;
    Carry *carries;
} Survey;

static void survey_region(void *context, size_t index, Arena *kept, Arena *scratch)
{
    (void)kept;
    const Survey *survey = context;
    const TranslateRequest *request = survey->request;
    Plan plan;
    if (is_left_out(request, index))
        return;
    plan_graph(scratch, request, (uint32_t)index, &plan);
    plan_placement(&plan);
    survey->carries[index] =
        (Carry){plan.counter_count,
                .is_carried = plan.is_carried && !(request->hooks && request->hooks[plan.region->first_block])};
}

/* So far, `counters` holds each region's number of them. */
static void assign_pages(const Flow *flow, Carry *carries)
{
    uint32_t offset = sizeof(ChunkHeader), page = 0;
    for (Carry *carry = carries; carry < carries + flow->regions.count; carry++) {
        uint32_t end = offset + carry->counters * (uint32_t)sizeof(uint64_t);
        if (end - page > flow->target->base_reach)
            page = offset - offset % PAGE_ALIGNMENT;
        *carry = (Carry){offset, page, NEVER_RETURNS, carry->is_carried};
        offset = end;
    }
}

static uint32_t meet(uint32_t one, uint32_t other)
{
    return one == NEVER_RETURNS || one == other ? other : other == NEVER_RETURNS ? one : NO_PAGE;
}

static uint32_t page_after_jump(const Flow *flow, const Carry *carries, uint32_t block)
{
    return block == NO_BLOCK ? NO_PAGE : carries[flow->blocks.items[block].region].returned_page;
}

static uint32_t page_on_leaving(const Flow *flow, const Carry *carries, uint32_t id)
{
    const Block *block = &flow->blocks.items[id];
    const Carry *own = &carries[block->region];
    FlowKind kind = block_last(flow, block)->flow;
    if (kind == FLOW_JUMP_INDIRECT)
        return flow->live_registers[id].can_return ? NO_PAGE : NEVER_RETURNS;
    if (kind == FLOW_RETURN)
        return own->is_carried && !(flow->regions.items[block->region].traits & REGION_LOOKS_UP_RETURNS) ? own->page
                                                                                                         : NO_PAGE;
    bool goes_on = insn_continues(block_last(flow, block)) &&
                   (kind != FLOW_CALL || block->taken == NO_BLOCK || flow->live_registers[block->taken].can_return);
    return meet(kind == FLOW_JUMP || kind == FLOW_BRANCH ? page_after_jump(flow, carries, block->taken) : NEVER_RETURNS,
                goes_on ? page_after_jump(flow, carries, block->next) : NEVER_RETURNS);
}

const Carry *plan_carries(Arena *arena, const TranslateRequest *request)
{
    const Flow *flow = request->flow;
    Survey survey = {request, ARENA_NEW(arena, Carry, flow->regions.count)};
    Workers workers = {0};
    workers_run(&workers, flow->regions.count, survey_region, &survey);
    workers_free(&workers);
    assign_pages(flow, survey.carries);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t id = 0; id < flow->blocks.count; id++) {
            uint32_t *page = &survey.carries[flow->blocks.items[id].region].returned_page, before = *page;
            *page = meet(before, page_on_leaving(flow, survey.carries, id));
            changed |= *page != before;
        }
    }
    return survey.carries;
}
