/* translate.c: translate every region, lay the results end to end, and link them once the copy has an address. */
#include "profile/map.h"
#include "translate/plan.h"

#include <string.h>

typedef struct {
    const TranslateRequest *request;
    Translation *translation;
} Batch;

static void translate_region(void *context, size_t index, Arena *kept, Arena *scratch)
{
    const Batch *batch = context;
    RegionCode *out = &batch->translation->regions[index];
    Plan plan;
    out->alignment = 1;
    if (is_left_out(batch->request, index))
        return;
    plan_graph(scratch, batch->request, (uint32_t)index, &plan);
    plan_placement(&plan);
    emit_region(&plan, kept, batch->translation, out);
    out->counter_count = plan.counter_count;
    out->needs = plan.needs;
    if (plan.is_overfull)
        __atomic_store_n(&batch->translation->overfull_region, plan.region->address, __ATOMIC_RELAXED);
    if (plan.counts_flow) {
        Buffer graph = {.arena = scratch};
        map_encode_graph(&graph, &plan.graph, plan.region->address);
        out->graph = (Slice){arena_copy(kept, graph.data, graph.size), graph.size};
    }
}

void translate(Arena *arena, const TranslateRequest *request, Translation *out)
{
    const Flow *flow = request->flow;
    *out = (Translation){
        .flow = flow,
        .sites = request->probes->sites,
        .layout = {flow->target, flow->image->base, flow->start, flow->end - flow->start,
                   image_is_relocatable(flow->image), .is_hosted = flow->options.is_hosted,
                   .is_far = flow->options.fragment_entry != 0, .watches_stack = request->watches_stack,
                   .packs_table = !request->precise && !flow->site_bits, .shares_counters = flow->uses_window,
                   .is_spread = request->is_spread, .calls_by_doors = request->calls_by_doors},
        .regions = ARENA_NEW(arena, RegionCode, flow->regions.count),
        .blocks = ARENA_NEW(arena, BlockCode, flow->blocks.count),
    };
    TranslateRequest whole = *request;
    whole.carries = flow->target->put_base_step ? plan_carries(arena, request) : NULL;
    workers_run(&out->workers, flow->regions.count, translate_region, &(Batch){&whole, out});
    for (RegionCode *region = out->regions; region < out->regions + flow->regions.count; region++) {
        out->size = align_up(out->size + region->aligned_offset, region->alignment) - region->aligned_offset;
        region->offset = (uint32_t)out->size;
        region->first_counter = (uint32_t)out->counter_count;
        region->first_pointer = (uint32_t)out->pointer_count;
        out->size += region->code.size;
        out->counter_count += region->counter_count;
        out->pointer_count += region->pointers.count;
        raise_needs(&out->needs, region->needs);
    }
    if (out->overfull_region)
        inlay_fail("%s: a block of the function at %#llx needs more than %d values at once; record them sooner",
                   flow->image->path, (unsigned long long)out->overfull_region, MOST_CAPTURED - 1);
}

void translation_free(Translation *translation)
{
    workers_free(&translation->workers);
}

static uint32_t region_offset(const Translation *translation, uint64_t block)
{
    return translation->regions[translation->flow->blocks.items[block].region].offset;
}

uint32_t translation_entry(const Translation *translation, uint32_t block)
{
    return region_offset(translation, block) + translation->blocks[block].entry;
}

uint32_t translation_door(const Translation *translation, uint32_t block)
{
    return region_offset(translation, block) + translation->blocks[block].door;
}

static uint64_t address_of(const Translation *translation, const Placement *placement, const RegionCode *region,
                           PlaceKind kind, uint64_t value)
{
    const Flow *flow = translation->flow;
    if ((kind == PLACE_ENTRY || kind == PLACE_CALLEE) &&
        !translation->regions[flow->blocks.items[value].region].code.data)
        return block_address(flow, (uint32_t)value);
    switch (kind) {
    case PLACE_LABEL:
        return placement->copy + region->offset + value;
    case PLACE_ENTRY:
        return placement->copy + region_offset(translation, value) + translation->blocks[value].join;
    case PLACE_CALLEE:
        return placement->copy + region_offset(translation, value) + translation->blocks[value].callee;
    case PLACE_CARRIED:
        return placement->copy + region_offset(translation, value) + translation->blocks[value].carried;
    case PLACE_RUNTIME:
        return placement->runtime[value];
    case PLACE_DATA:
        return placement->data + value;
    case PLACE_TABLE:
        return placement->table;
    case PLACE_POINTER:
        return placement->pointers + (region->first_pointer + value) * translation->flow->target->word_size;
    case PLACE_COUNTER:
        return placement->counters + (region->first_counter + value) * sizeof(uint64_t);
    case PLACE_SITE:
        return placement->sites + value * sizeof(uint64_t);
    default:
        return value;
    }
}

bool translation_link(const Translation *translation, const Placement *placement, uint8_t *out)
{
    const Target *target = translation->flow->target;
    bool reaches = true;
    size_t written = 0;
    for (size_t id = 0; id < translation->flow->regions.count; id++) {
        const RegionCode *region = &translation->regions[id];
        if (!region->code.data)
            continue;
        memset(out + written, target->filler, region->offset - written);
        memcpy(out + region->offset, region->code.data, region->code.size);
        written = region->offset + region->code.size;
        VEC_EACH (fixup, region->fixups) {
            uint32_t offset = region->offset + fixup->offset;
            uint64_t address = placement->copy + offset,
                     value = address_of(translation, placement, region, fixup->kind, fixup->value);
            if (fixup->form == FORM_WORD || fixup->form == FORM_DISTANCE)
                store_uint(out + offset, fixup->form == FORM_WORD ? value : value - address, sizeof(uint32_t));
            else
                reaches &= target->apply_fixup(out + offset, fixup->form, address, value);
        }
    }
    return reaches;
}

void translation_put_pointers(const Translation *translation, const Placement *placement, uint64_t origin, size_t size,
                              Buffer *out)
{
    for (size_t id = 0; id < translation->flow->regions.count; id++) {
        const RegionCode *region = &translation->regions[id];
        VEC_EACH (pointer, region->pointers)
            put_uint(out, address_of(translation, placement, region, pointer->kind, pointer->value) - origin, size);
    }
}

void translation_put_fields(const Translation *translation, bool of_counters, Buffer *out)
{
    uint32_t previous = 0;
    for (size_t id = 0; id < translation->flow->regions.count; id++) {
        const RegionCode *region = &translation->regions[id];
        VEC_EACH (fixup, region->fixups) {
            /* A twin is reached from its table, so that field grows as the others shrink. */
            bool is_from_original =
                fixup->kind == PLACE_POINTER && !translation->flow->target->is_relative_field(fixup->form);
            bool is_counter =
                (fixup->kind == PLACE_COUNTER || fixup->kind == PLACE_SITE) && !(fixup->form & FORM_STAYS);
            bool falls = translation->layout.is_hosted && fixup->kind == PLACE_ORIGINAL;
            bool assumes_place =
                translation->layout.is_hosted ? falls || is_from_original : fixup->form & FORM_RELOCATED;
            if (!(of_counters ? is_counter : assumes_place))
                continue;
            put_uleb(out, 2 * (uint64_t)(region->offset + fixup->offset - previous) + falls);
            previous = region->offset + fixup->offset;
        }
    }
}
