/* frame_program.c: carry a function's unwinding rules and call sites over to its copy.
 *
 * Both are step functions of the original address. Walking the copy's spans and looking each one up gives the same
 * function of the new address, in whatever order the code was laid out. */
#include "base/sorted.h"
#include "rewrite/frames.h"

#include <dwarf.h>
#include <string.h>

/* From `offset` in the copy, step `index` holds. */
typedef struct {
    uint32_t offset, index, state;
} Stretch;

typedef VEC(Stretch) StretchList;

/* `steps` are sorted by address. The first is taken to reach back without limit. */
static StretchList map_steps(Arena *scratch, const RegionCode *region, uint64_t base, const void *steps, size_t count,
                             size_t step_size)
{
    StretchList stretches = {0};
    VEC_RESERVE(scratch, stretches, region->spans.count + count);
    for (const WaySpan *span = region->spans.items; span < &VEC_LAST(region->spans); span++) {
        uint64_t start = base + span->frame, size = span[1].offset - span->offset;
        size_t next = count_below(steps, count, step_size, start + 1);
        if (size)
            VEC_PUSH(scratch, stretches, (Stretch){span->offset, (uint32_t)(next ? next - 1 : 0), span->state});
        for (; (span->state & WAY_LINEAR) && next < count; next++) {
            uint64_t distance = load_uint((const uint8_t *)steps + next * step_size, sizeof(uint64_t)) - start;
            if (distance >= size)
                break;
            VEC_PUSH(scratch, stretches, (Stretch){span->offset + (uint32_t)distance, (uint32_t)next, span->state});
        }
    }
    return stretches;
}

static uint64_t apply_operator(unsigned opcode, uint64_t left, uint64_t right, bool *known)
{
    *known &= opcode == DW_OP_plus || opcode == DW_OP_and || opcode == DW_OP_ge || opcode == DW_OP_shl;
    if (opcode == DW_OP_and)
        return left & right;
    if (opcode == DW_OP_shl)
        return left << (right & 63);
    return opcode == DW_OP_ge ? left >= right : left + right;
}

/* A PLT's frame address is the stack pointer plus a function of the program counter. Works that function out. */
static bool evaluate_at(const Target *target, Slice expression, uint64_t address, int64_t *offset)
{
    enum { DEPTH = 4 };
    uint64_t stack[DEPTH];
    size_t depth = 0;
    Reader in = reader_of(expression);
    bool known = get_uint(&in, 1) == DW_OP_breg0 + (unsigned)target->dwarf_stack_pointer;
    stack[depth++] = (uint64_t)get_sleb(&in);
    while (known && reader_left(&in)) {
        unsigned opcode = (unsigned)get_uint(&in, 1);
        if (depth < DEPTH && opcode == DW_OP_breg0 + (unsigned)target->dwarf_program_counter) {
            stack[depth++] = address + (uint64_t)get_sleb(&in);
        } else if (depth < DEPTH && opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) {
            stack[depth++] = opcode - DW_OP_lit0;
        } else if (depth >= 2) {
            depth--;
            stack[depth - 1] = apply_operator(opcode, stack[depth - 1], stack[depth], &known);
        } else {
            known = false;
        }
    }
    *offset = (int64_t)stack[0];
    return known && depth == 1;
}

static void resolve_last_row(Arena *scratch, const Translation *translation, const RegionCode *region, FrameRows *rows)
{
    const Target *target = translation->flow->target;
    FrameRow row = VEC_LAST(rows->rows);
    Slice expression = row.cfa_expression;
    if (!expression.size || !evaluate_at(target, expression, row.address, &row.cfa_offset))
        return;
    uint64_t start = UINT64_MAX, end = 0;
    for (const WaySpan *span = region->spans.items; span < &VEC_LAST(region->spans); span++) {
        uint64_t address = translation->layout.base + span->frame, size = span[1].offset - span->offset;
        start = address < start ? address : start;
        end = address + size > end ? address + size : end;
    }
    row.cfa_expression = (Slice){0};
    row.cfa_register = target->dwarf_stack_pointer;
    VEC_LAST(rows->rows) = row;
    for (row.address = start > row.address ? start : row.address; row.address < end; row.address++)
        if (evaluate_at(target, expression, row.address, &row.cfa_offset) &&
            row.cfa_offset != VEC_LAST(rows->rows).cfa_offset)
            VEC_PUSH(scratch, rows->rows, row);
}

typedef struct {
    Buffer *out;
    const FrameKind *kind;
    uint32_t written, wanted; /* offsets: where the program has got to, and where the next change applies */
} Writer;

static void put_change(Writer *writer, unsigned opcode)
{
    uint64_t units = (writer->wanted - writer->written) / writer->kind->code_alignment;
    size_t size = units <= UINT8_MAX ? 1 : units <= UINT16_MAX ? 2 : 4;
    if (units >= DW_CFA_advance_loc) {
        put_u8(writer->out, DW_CFA_advance_loc1 + (unsigned)size / 2);
        put_uint(writer->out, units, size);
    } else if (units) {
        put_u8(writer->out, DW_CFA_advance_loc | (unsigned)units);
    }
    writer->written = writer->wanted;
    put_u8(writer->out, opcode);
}

static void put_frame_address(Writer *writer, const FrameRow *old, int64_t old_offset, const FrameRow *row,
                              int64_t offset)
{
    if (row->cfa_expression.size) {
        if (row->cfa_expression.data == old->cfa_expression.data)
            return;
        put_change(writer, DW_CFA_def_cfa_expression);
        put_uleb(writer->out, row->cfa_expression.size);
        put_bytes(writer->out, row->cfa_expression.data, row->cfa_expression.size);
    } else if (old->cfa_expression.size || row->cfa_register != old->cfa_register) {
        put_change(writer, DW_CFA_def_cfa);
        put_uleb(writer->out, row->cfa_register);
        put_uleb(writer->out, (uint64_t)offset);
    } else if (offset != old_offset) {
        put_change(writer, DW_CFA_def_cfa_offset);
        put_uleb(writer->out, (uint64_t)offset);
    }
}

static const RegisterRule *rule_for(const FrameRow *row, unsigned number)
{
    for (const RegisterRule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->number == number)
            return rule;
    return NULL;
}

static void put_saved_registers(Writer *writer, const FrameRow *old, const FrameRow *row)
{
    for (const RegisterRule *rule = old->rules; rule < old->rules + old->rule_count; rule++) {
        if (rule_for(row, rule->number))
            continue;
        bool is_short = rule->number < DW_CFA_advance_loc;
        put_change(writer, is_short ? DW_CFA_restore | rule->number : DW_CFA_restore_extended);
        if (!is_short)
            put_uleb(writer->out, rule->number);
    }
    for (const RegisterRule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
        const RegisterRule *before = rule_for(old, rule->number);
        if (before && before->size == rule->size && memcmp(before->instruction, rule->instruction, rule->size) == 0)
            continue;
        put_change(writer, rule->instruction[0]);
        put_bytes(writer->out, rule->instruction + 1, rule->size - 1U);
    }
    if (row->is_signed != old->is_signed)
        put_change(writer, DW_CFA_AARCH64_negate_ra_state);
    if (row->arguments_size != old->arguments_size) {
        put_change(writer, DW_CFA_GNU_args_size);
        put_uleb(writer->out, row->arguments_size);
    }
}

void put_frame_program(Arena *scratch, Buffer *out, const Translation *translation, const RegionCode *region,
                       const Frame *frame)
{
    const Flow *flow = translation->flow;
    FrameRows rows;
    if (!read_frame_rows(scratch, flow->unwind, frame, &rows))
        return;
    resolve_last_row(scratch, translation, region, &rows);
    StretchList stretches =
        map_steps(scratch, region, translation->layout.base, rows.rows.items, rows.rows.count, sizeof(FrameRow));
    Writer writer = {out, .kind = &flow->unwind->kinds.items[frame->kind]};
    const FrameRow *old = &rows.initial;
    int64_t old_offset = old->cfa_offset;
    VEC_EACH (stretch, stretches) {
        const FrameRow *row = &rows.rows.items[stretch->index];
        bool follows_stack = row->cfa_register == flow->target->dwarf_stack_pointer;
        int64_t offset = row->cfa_offset + (follows_stack ? flow->target->stack_excess(stretch->state) : 0);
        writer.wanted = stretch->offset;
        put_frame_address(&writer, old, old_offset, row, offset);
        if (row != old)
            put_saved_registers(&writer, old, row);
        old = row;
        old_offset = offset;
    }
}

/* A step of the call-site function. Between sites there is none, and an exception there ends the program. */
typedef struct {
    uint64_t address;
    const CallSite *site;
} SiteStep;

static void put_site(Buffer *out, const FrameSources *sources, const RegionCode *region, const CallSite *site,
                     uint32_t start, uint32_t end)
{
    const Flow *flow = sources->translation->flow;
    uint32_t pad = flow_block_at(flow, site->landing_pad);
    uint64_t address =
        pad == NO_BLOCK ? site->landing_pad : sources->copy + translation_entry(sources->translation, pad);
    put_uleb(out, start);
    put_uleb(out, end - start);
    put_uleb(out,
             site->landing_pad ? wrap_address(address - (sources->copy + region->offset), flow->image->word_size) : 0);
    put_uleb(out, site->action);
}

/* Distances that lead backwards wrap around: to a landing pad in an earlier region, and to the original type table,
 * which is not copied. The table's own base for landing pads is not used, because older Rust misreads it. */
void put_call_sites(Arena *scratch, Buffer *out, uint64_t address, const FrameSources *sources,
                    const RegionCode *region, const Frame *frame)
{
    const Flow *flow = sources->translation->flow;
    size_t word_size = flow->image->word_size, wrapped_size = (8 * word_size + 6) / 7;
    Handlers handlers;
    read_handlers(scratch, flow->image, frame, &handlers);
    VEC(SiteStep) steps = {0};
    VEC_PUSH(scratch, steps, (SiteStep){0, NULL});
    VEC_EACH (site, handlers.sites) {
        VEC_PUSH(scratch, steps, (SiteStep){site->address, site});
        VEC_PUSH(scratch, steps, (SiteStep){site->address + site->size, NULL});
    }
    StretchList stretches = map_steps(scratch, region, flow->image->base, steps.items, steps.count, sizeof(SiteStep));
    Buffer sites = {.arena = scratch};
    for (size_t first = 0, next; first < stretches.count; first = next) {
        for (next = first + 1; next < stretches.count && stretches.items[next].index == stretches.items[first].index;)
            next++;
        const CallSite *site = steps.items[stretches.items[first].index].site;
        uint32_t end = next < stretches.count ? stretches.items[next].offset : (uint32_t)region->code.size;
        if (site && end > stretches.items[first].offset)
            put_site(&sites, sources, region, site, stretches.items[first].offset, end);
    }

    put_u8(out, DW_EH_PE_omit);
    put_u8(out, handlers.types_encoding);
    if (handlers.types_encoding != DW_EH_PE_omit)
        put_uleb(out, wrap_address(handlers.types - (address + out->size + wrapped_size), word_size));
    put_u8(out, DW_EH_PE_uleb128);
    put_uleb(out, sites.size);
    put_bytes(out, sites.data, sites.size);
    put_bytes(out, handlers.actions.data, handlers.actions.size);
}
