/* selection.c: match the user's patterns against a module.
 *
 * What is included or excluded is settled here, for good. Functions and marks that switch counting on get a hook, and
 * the runtime moves each thread between real counters and ones that nobody reads. */
#include "translate/selection.h"

#include "image/demangle.h"

#include <fnmatch.h>

bool selection_add(Selection *selection, PatternKind kind, const char *glob)
{
    if (selection->count == MOST_PATTERNS)
        return false;
    selection->patterns[selection->count].kind = kind;
    selection->patterns[selection->count++].glob = glob;
    return true;
}

bool selection_has(const Selection *selection, PatternKind kind)
{
    for (size_t i = 0; i < selection->count; i++)
        if (selection->patterns[i].kind == kind)
            return true;
    return false;
}

/* The patterns of these kinds that match a name, as bits. A C++ name can be given as it is, brackets and all. */
static uint64_t matching(const Selection *selection, unsigned kinds, const char *name)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < selection->count && *name; i++) {
        const char *glob = selection->patterns[i].glob;
        if ((kinds >> selection->patterns[i].kind & 1) && (strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0))
            bits |= UINT64_C(1) << i;
    }
    return bits;
}

static bool includes_kind(const Selection *selection, uint64_t bits, PatternKind kind)
{
    for (; bits; bits &= bits - 1)
        if (selection->patterns[__builtin_ctzll(bits)].kind == kind)
            return true;
    return false;
}

/* A function goes by its symbol, by that demangled, with or without parameters, or by its module and offset. */
static uint64_t matching_function(const Selection *selection, const Flow *flow, const Region *region)
{
    enum { KINDS = 1 << PATTERN_INCLUDE | 1 << PATTERN_EXCLUDE | 1 << PATTERN_WITHIN };
    Arena scratch = {0};
    const char *name = flow_region_name(&scratch, flow, region);
    if (!*name)
        name = arena_printf(&scratch, "%s+%#llx", basename(flow->image->path),
                            (unsigned long long)(region->address - flow->image->base));
    uint64_t bits = matching(selection, KINDS, name) | matching(selection, KINDS, demangle(&scratch, name, true)) |
                    matching(selection, KINDS, demangle(&scratch, name, false));
    arena_free(&scratch);
    return bits;
}

static uint64_t hook_marks(const Selection *selection, const Flow *flow, uint8_t *hooks)
{
    uint64_t matched = 0;
    VEC_EACH (block, flow->blocks) {
        const char *name = "";
        Hook hook = flow_mark_of(flow, block_last(flow, block), &name);
        uint64_t bits =
            hook != HOOK_NONE && block->next != NO_BLOCK ? matching(selection, 1 << PATTERN_REGION, name) : 0;
        if (bits)
            hooks[block->next] = (uint8_t)hook;
        matched |= bits;
    }
    return matched;
}

const uint8_t *apply_selection(Arena *arena, const Selection *selection, const Flow *flow, Probes *probes,
                               uint64_t *matched)
{
    enum { KINDS = 1 << PATTERN_INCLUDE | 1 << PATTERN_EXCLUDE };
    if (!selection->count)
        return NULL;
    uint8_t *hooks = ARENA_NEW(arena, uint8_t, flow->blocks.count);
    uint64_t by_module =
        matching(selection, KINDS, flow->image->path) | matching(selection, KINDS, basename(flow->image->path));
    bool includes_all = !selection_has(selection, PATTERN_INCLUDE);
    for (size_t id = 0; id < flow->regions.count; id++) {
        const Region *region = &flow->regions.items[id];
        uint64_t bits = by_module | (flow->options.fragment_entry ? 0 : matching_function(selection, flow, region));
        probes->is_excluded[id] = !(includes_all || includes_kind(selection, bits, PATTERN_INCLUDE)) ||
                                  includes_kind(selection, bits, PATTERN_EXCLUDE);
        probes->counts_flow[id] &= !probes->is_excluded[id];
        if (includes_kind(selection, bits, PATTERN_WITHIN))
            hooks[region->first_block] = HOOK_WATCHED_FUNCTION;
        *matched |= bits;
    }
    if (flow->options.finds_marks)
        *matched |= hook_marks(selection, flow, hooks);
    return hooks;
}
