/* flow.c: the steps from an image to its analysed code. */
#include "base/parallel.h"
#include "base/sorted.h"
#include "flow/discovery.h"

#include <inlay/marks.h>

enum { START_ALIGNMENT = 64 }; /* offsets from the start are then aligned as their addresses are */

static void find_code_range(Flow *flow)
{
    flow->start = flow->end = flow->image->base;
    VEC_EACH (segment, flow->image->segments) {
        if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_X | PF_W)) != PF_X || !segment->p_filesz)
            continue;
        if (flow->start == flow->end)
            flow->start = segment->p_vaddr - (flow->options.is_hosted ? 0 : segment->p_vaddr % START_ALIGNMENT);
        flow->end = segment->p_vaddr + segment->p_filesz;
    }
}

static uint64_t address_of_got(const Image *image)
{
    const Section *section = image_section(image, image_section(image, ".got.plt") ? ".got.plt" : ".got");
    uint64_t address = image_dynamic_value(image, DT_PLTGOT);
    return address || !section ? address : section->header.sh_addr;
}

/* A program can have the kernel set the window's register, for code that it generates, and never name it itself. */
static bool asks_for_window(const Flow *flow)
{
    VEC_EACH (block, flow->blocks)
        if (flow->target->asks_for_window(block_run(flow, block)))
            return true;
    return image_imports(flow->image, "arch_prctl");
}

void flow_discover(Arena *arena, const Image *image, const Target *target, const UnwindTable *unwind,
                   FlowOptions options, Flow *flow)
{
    *flow = (Flow){.image = image, .target = target, .unwind = unwind, .options = options, .arena = arena};
    flow->site_bits = image->mode_mask ? image->mode_mask | (uint64_t)UINT8_MAX << CONTEXT_SHIFT : 0;
    find_code_range(flow);
    flow->global_pointer = address_of_got(image);
    flow->marks = ARENA_NEW(arena, uint16_t, flow->end - flow->start + 1);

    Arena scratch = {0};
    Discovery discovery = {flow, &scratch, .got = image_section(image, ".got")};
    discovery.referenced = ARENA_NEW(&scratch, uint8_t, (image->end - image->base) / 32 + 1);
    discovery.in_tables = ARENA_NEW(&scratch, uint8_t, (image->end - image->base) / 32 + 1);
    discovery.open_jumps =
        target->mixes_data ? ARENA_NEW(&scratch, uint8_t, (image->end - image->base) / 32 + 1) : NULL;
    gather_seeds(&discovery);
    VEC_SORT(discovery.trusted);
    explore_all(&discovery);
    trim_tables(&discovery);
    arena_free(&scratch);
    build_blocks(flow);
    if (target->mixes_data)
        prove_functions(flow);
    flow->uses_window |= (!options.is_hosted && target->can_share_counters && asks_for_window(flow));
}

typedef struct {
    Flow *flow;
    const Summary *summaries;
} Analyses;

/* These two write different members of the blocks, and keep nothing. */
static void run_analysis(void *context, size_t index, Arena *kept, Arena *scratch)
{
    const Analyses *analyses = context;
    (void)kept;
    (void)scratch;
    (index == 0                       ? analyse_flags
     : analyses->flow->live_registers ? analyse_registers
                                      : analyse_spares)(analyses->flow, analyses->summaries);
}

void flow_analyse(Flow *flow, bool precise)
{
    analyse_stack(flow, precise);
    find_threaded_code(flow);
    if (flow->target->convention)
        flow->live_registers = ARENA_NEW(flow->arena, LiveRegisters, flow->blocks.count);
    Arena scratch = {0};
    Analyses analyses = {flow, summarise_blocks(&scratch, flow)};
    Workers workers = {0};
    workers_run(&workers, flow->options.fragment_entry ? 1 : 2, run_analysis, &analyses);
    arena_free(&scratch);
}

Hook flow_mark_of(const Flow *flow, const Insn *insn, const char **name)
{
    if (!(insn->traits & INSN_NO_OP) || insn->reference_kind != REFERS_TO_DATA)
        return HOOK_NONE;
    Reader in = reader_of(image_bytes_at(flow->image, insn_reference(insn)));
    const char *kind = get_string(&in);
    *name = get_string(&in);
    return strcmp(kind, INLAY_MARK_BEGIN) == 0 ? HOOK_BEGIN : strcmp(kind, INLAY_MARK_END) == 0 ? HOOK_END : HOOK_NONE;
}

const char *flow_region_name(Arena *arena, const Flow *flow, const Region *region)
{
    const Symbol *symbol = image_symbol_at(flow->image, region->address);
    if (symbol)
        return symbol->name;
    const Relocation *slot = flow_stub_slot(flow, region->first_block);
    return slot && flow_is_in_plt(flow, region->address) ? arena_printf(arena, "%s@plt", slot->name) : "";
}
