#include "target/code.h"

void code_start(Code *code, Arena *arena, const Layout *layout, uint32_t label_count)
{
    *code = (Code){.arena = arena, .layout = layout, .bytes.arena = arena, .label_count = label_count};
    code->labels = ARENA_NEW(arena, uint32_t, label_count + 1);
    code->label_bounds = ARENA_NEW(arena, uint32_t, label_count + 1);
    code->earlier_label_bounds = ARENA_NEW(arena, uint32_t, label_count + 1);
}

void code_start_pass(Code *code, bool is_last_pass)
{
    uint32_t *finished = code->label_bounds;
    code->label_bounds = code->earlier_label_bounds;
    code->earlier_label_bounds = finished;
    code->bytes.size = code->branch_count = code->unused_padding = code->group_end = 0;
    code->is_last_pass = is_last_pass;
}

static uint32_t bound_here(const Code *code)
{
    return (uint32_t)code->bytes.size + code->unused_padding;
}

void code_bind(Code *code, uint32_t label)
{
    code->labels[label] = (uint32_t)code->bytes.size;
    code->label_bounds[label] = bound_here(code);
    code->group_end = 0;
}

void code_mark(Code *code, Position position)
{
    if (!code->is_last_pass)
        return;
    uint64_t base = code->layout->base;
    position.state |= code->is_based && (position.state & WAY_SIDE) ? WAY_BASED : 0;
    WaySpan span = {(uint32_t)code->bytes.size, position.state, (uint32_t)(position.address - base),
                    (uint32_t)((code->frame ? code->frame : position.address) - base)};
    WaySpan *last = code->spans.count ? &VEC_LAST(code->spans) : NULL;
    /* An empty span stays if it is the only way in at its instruction. */
    bool is_only_way_in = last && (last->state & WAY_SIDE) && way_can_enter(last->state) && !way_can_enter(span.state);
    if (last && last->offset == span.offset && last->original == span.original && !is_only_way_in) {
        span.state |= last->state & WAY_ENTRY;
        *last = span;
        return;
    }
    uint32_t advance = last && (last->state & WAY_LINEAR) ? span.offset - last->offset : 0;
    bool continues = last && (last->state & ~(uint32_t)WAY_ENTRY) == span.state &&
                     last->original + advance == span.original && last->frame + advance == span.frame;
    if (!continues)
        VEC_PUSH(code->arena, code->spans, span);
}

void code_mark_moved(Code *code, Position position, size_t start, size_t size)
{
    size_t end = code->bytes.size;
    code->bytes.size = start;
    code_mark(code, with_state(position, end - start == size ? WAY_LINEAR : 0));
    code->bytes.size = end;
}

void code_mark_end(Code *code)
{
    if (!code->is_last_pass)
        return;
    WaySpan end = VEC_LAST(code->spans);
    end.offset = (uint32_t)code->bytes.size;
    end.state = WAY_OPAQUE;
    VEC_PUSH(code->arena, code->spans, end);
}

void code_put_field(Code *code, Place place, unsigned form, size_t size)
{
    if (code->is_last_pass)
        VEC_PUSH(code->arena, code->fixups,
                 (Fixup){place.value, (uint32_t)code->bytes.size, (uint8_t)place.kind, (uint8_t)form});
    put_uint(&code->bytes, 0, size);
}

static inline bool is_within(Code *code, Place target, uint32_t behind, uint32_t ahead)
{
    if (target.kind != PLACE_LABEL)
        return false;
    if (code->branch_count++ == code->branch_bounds.count) {
        VEC_PUSH(code->arena, code->branch_bounds, bound_here(code));
        return false;
    }
    uint32_t *bound = &code->branch_bounds.items[code->branch_count - 1];
    uint32_t from = *bound, to = code->earlier_label_bounds[target.value];
    *bound = bound_here(code);
    return to > from ? to - from <= ahead : behind && from - to <= behind;
}

bool code_is_near(Code *code, Place target, uint32_t reach)
{
    return is_within(code, target, reach, reach);
}

bool code_is_ahead(Code *code, Place target, uint32_t reach)
{
    return is_within(code, target, 0, reach);
}

size_t code_padding(Code *code, uint32_t alignment, uint32_t most)
{
    uint32_t padding = (uint32_t)(code->aligned_offset - code->bytes.size) & (alignment - 1);
    if (padding > most)
        padding = 0;
    code->is_aligned = true;
    code->unused_padding += most - padding;
    return padding;
}
