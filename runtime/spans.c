/* spans.c: search a module's way back (abi/way_back.h), in both directions. */
#include "runtime/runtime.h"

typedef struct {
    const WayShape *shapes;
    const uint8_t *at, *end;
    uint32_t copy, size, original, state;
} Cursor;

uint64_t next_uleb(const uint8_t **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
}

static int64_t next_sleb(const uint8_t **at)
{
    const uint8_t *start = *at;
    uint64_t value = next_uleb(at);
    unsigned unused = 64 - 7 * (unsigned)(*at - start);
    return (int64_t)(value << unused) >> unused;
}

static Cursor open_group(const ModuleDescriptor *module, const WayGroup *group)
{
    const uint8_t *spans = MODULE_PART(const uint8_t, module, way_spans);
    return (Cursor){MODULE_PART(const WayShape, module, way_shapes), spans + group->encoded, spans + group[1].encoded,
                    group->copy, .original = group->lowest};
}

static bool next_span(Cursor *span)
{
    if (span->at == span->end)
        return false;
    span->copy += span->size;
    span->original += span->state & WAY_LINEAR ? span->size : 0;
    uint64_t number = next_uleb(&span->at);
    if (number-- == 0) {
        span->state = (uint32_t)next_uleb(&span->at);
        span->size = (uint32_t)next_uleb(&span->at);
        span->original += (uint32_t)next_sleb(&span->at);
    } else {
        span->state = span->shapes[number].state;
        span->size = span->shapes[number].size;
        span->original += (uint32_t)span->shapes[number].step;
    }
    return true;
}

/* The first group whose member at `field` is above `value`. Both members that are searched only ever rise. */
static const WayGroup *first_above(const ModuleDescriptor *module, size_t field, int64_t value)
{
    const WayGroup *groups = MODULE_PART(const WayGroup, module, way_groups);
    size_t low = 0;
    for (size_t high = module->way_group_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (*(const uint32_t *)((const char *)&groups[middle] + field) > value)
            high = middle;
        else
            low = middle + 1;
    }
    return &groups[low];
}

static Cursor find_span(const ModuleDescriptor *module, uint32_t offset)
{
    Cursor span = open_group(module, first_above(module, offsetof(WayGroup, copy), offset) - 1);
    while (next_span(&span) && offset - span.copy >= span.size)
        ;
    return span;
}

CopySpan span_in_copy(const ModuleDescriptor *module, uintptr_t address)
{
    uintptr_t copy = module_address(module, module->copy);
    Cursor span = find_span(module, (uint32_t)(address - copy));
    return (CopySpan){copy + span.copy, copy + span.copy + span.size, span.state};
}

Spot spot_in_copy(const ModuleDescriptor *module, uintptr_t address)
{
    uint32_t offset = (uint32_t)(plain_address(address) - module_address(module, module->copy));
    Cursor span = find_span(module, offset);
    if ((span.state & (WAY_IN_PROBES | WAY_MIDWAY)) == WAY_IN_PROBES && offset == span.copy)
        span.state &= WAY_PLAIN;
    uint32_t original = span.original + (span.state & WAY_LINEAR ? offset - span.copy : 0) + (address & CODE_MODE_MASK);
    return (Spot){address, module_address(module, module->base) + (uintptr_t)(int32_t)original, span.state};
}

static bool starts_instruction(const ModuleDescriptor *module, uintptr_t address)
{
    uintptr_t offset = address - module_address(module, module->code);
    return MODULE_PART(const uint8_t, module, starts)[offset / 8] >> offset % 8 & 1;
}

Spot spot_for_original(const ModuleDescriptor *module, uintptr_t address, uint32_t wanted)
{
    uint32_t mode = address & CODE_MODE_MASK,
             offset = (uint32_t)(address - mode - module_address(module, module->base));
    Spot found = {.original = address};
    if (CODE_MODE_MASK && starts_instruction(module, address | CODE_MODE_MASK) != mode)
        return found;
    bool is_settled = false;
    for (const WayGroup *group = first_above(module, offsetof(WayGroup, reach), (int64_t)offset - 1);
         group->floor <= offset; group++) {
        if (offset < group->lowest || offset > group->highest)
            continue;
        for (Cursor span = open_group(module, group); next_span(&span);) {
            uint32_t distance = offset - span.original;
            if (distance &&
                !((span.state & WAY_LINEAR) && distance < span.size && starts_instruction(module, address - mode)))
                continue;
            uintptr_t copy = module_address(module, module->copy) + span.copy + distance + mode;
            if (!distance && (span.state & wanted & (WAY_ENTRY | WAY_IN_PLACE)) && way_can_enter(span.state))
                return (Spot){copy, address, wanted};
            if (is_settled || !(span.state & WAY_SIDE) || (span.state & ~(uint32_t)WAY_PLAIN))
                continue;
            is_settled = distance || !((span.state ^ wanted) & WAY_PROBED);
            found = (Spot){copy, address, span.state & WAY_SIDE};
        }
    }
    return found;
}

void for_each_entry(const ModuleDescriptor *module, void (*visit)(const ModuleDescriptor *, const Spot *))
{
    const WayGroup *groups = MODULE_PART(const WayGroup, module, way_groups);
    for (const WayGroup *group = groups; group < groups + module->way_group_count; group++)
        for (Cursor span = open_group(module, group); next_span(&span);)
            if (span.state & WAY_ENTRY)
                visit(module, &(Spot){module_address(module, module->copy) + span.copy,
                                      module_address(module, module->base) + span.original, WAY_ENTRY});
}
