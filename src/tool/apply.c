/* apply.c: have a tool walk a module, and add the requests that its events and wraps rest on. */
#include "base/sorted.h"
#include "tool/requests.h"

static enum { AS_DEFINED, CLOCK_OFF, CLOCK_ON } clock_choice;

void inlay_count_instructions(bool counts)
{
    clock_choice = counts ? CLOCK_ON : CLOCK_OFF;
}

/* Calls a member of the tool, if it has that. */
#define VISIT(tool, member, subject)                                                                                   \
    ((tool)->member ? (apart_enter((tool)->name, #member), (tool)->member(subject)) : (void)0)

static void walk_function(const InlayTool *tool, InlayFunction function)
{
    VISIT(tool, function, function);
    for (size_t i = 0; (tool->block || tool->instruction) && i < inlay_block_count(function); i++) {
        InlayBlock block = inlay_block(function, i);
        VISIT(tool, block, block);
        for (size_t j = 0; tool->instruction && j < inlay_instruction_count(block); j++)
            VISIT(tool, instruction, inlay_instruction(block, j));
    }
}

static void walk_module(void *argument)
{
    InlayModule *module = argument;
    const InlayTool *tool = module->tool->definition;
    VISIT(tool, instrument, module);
    for (size_t i = 0; i < inlay_function_count(module); i++)
        if (!module->probes.is_excluded[inlay_function(module, i).id])
            walk_function(tool, inlay_function(module, i));
}

static bool has_return_probes(const ProbeImage *image)
{
    VEC_EACH (symbol, image->symbols)
        if (has_prefix(symbol->name, "inlay_return_"))
            return true;
    return false;
}

/* A wrapped call can come back anywhere. Where all code is translated, it is enough to look where calls return to. */
static void watch_for_wraps(InlayInstruction last)
{
    InlayModule *module = last.block.module;
    const Probing *probing = probing_of(module);
    bool is_call = flow_is_call(insn_of(last)->flow);
    if (!is_call && (insn_of(last)->flow != FLOW_RETURN || module->flow->options.is_hosted))
        return;
    InlayInstruction next = {.address = last.address + last.size};
    const Target *target = module->flow->target;
    InlayPoint point = is_call ? return_point(last.block) : inlay_on_taken(last);
    Formula slot = is_call ? formula_of(FORMULA_SUM, probing->stack_pointer, -target->word_size) : stack_level(point);
    InlayValue values[] = {value_of_formula(slot), is_call ? inlay_pc(next) : inlay_constant(0), inlay_result(),
                           target->link ? value_of_formula(return_address(point)) : inlay_constant(0)};
    request_guarded(point, is_call ? GUARD_WRAP_RETURNED : GUARD_WRAP_RETURNS, probing->result, "inlay_leave_wraps",
                    values, COUNT_OF(values));
}

/* inlay_print needs standard error to the end, and a library that is not rewritten closes it out of sight. */
static void watch_for_closing(InlayInstruction last)
{
    static const struct {
        const char *import, *probe;
    } closers[] = {{"close", "inlay_before_close"}, {"fclose", "inlay_before_fclose"}};
    for (size_t i = 0; i < COUNT_OF(closers); i++)
        if (strcmp(inlay_import_name(last), closers[i].import) == 0)
            inlay_call(inlay_on_taken(last), closers[i].probe, inlay_argument(0));
}

static void add_own_requests(InlayModule *module)
{
    const ProbeImage *image = module->tool->probes;
    const Flow *flow = module->flow;
    bool wraps = has_return_probes(image), prints = probe_header(image)->traits & PROBES_PRINT;
    module->probes.has_wraps = wraps;
    bool watches_system =
        !flow->target->is_firmware && (probe_header(image)->traits & (PROBES_WATCH_ENDS | PROBES_PRINT));
    for (InlayBlock block = {module, 0}; (wraps || watches_system) && block.id < flow->blocks.count; block.id++) {
        InlayInstruction last = inlay_instruction(block, inlay_instruction_count(block) - 1);
        if (wraps)
            watch_for_wraps(last);
        if (watches_system && insn_of(last)->flow == FLOW_SYSTEM && !(insn_of(last)->traits & INSN_NO_OP))
            inlay_call(inlay_before(last), "inlay_before_system_call", inlay_system_number(), inlay_system_argument(0));
        if (prints && !flow->options.is_hosted)
            watch_for_closing(last);
    }
    InlayBlock finaliser = {module, flow_block_for(flow, image_dynamic_value(flow->image, DT_FINI))};
    if (finaliser.id != NO_BLOCK && probe_image_find(image, "inlay_on_module_end"))
        inlay_call(inlay_on_arrival(finaliser), "inlay_on_module_end",
                   inlay_pc((InlayInstruction){.address = flow->start}),
                   inlay_pc((InlayInstruction){.address = flow->end}));
    if (probe_image_find(image, "inlay_measure"))
        module->probes.helpers.measure = probe_address(module, "inlay_measure");
    if (module->probes.has_clock && probe_image_find(image, "inlay_on_alarm"))
        module->probes.helpers.ring_alarm = probe_address(module, "inlay_ring_alarm");
}

Probes apply_tool(Arena *arena, const Tool *tool, const Flow *flow, const bool *is_hidden)
{
    const InlayTool *definition = tool->definition;
    Drafts drafts = {0};
    Probes nothing = no_probes(arena, flow);
    if (is_hidden)
        memcpy(nothing.is_excluded, is_hidden, flow->regions.count);
    InlayModule module = {arena, flow, tool, nothing, .drafts = &drafts};
    module.probes.has_clock = clock_choice == AS_DEFINED ? definition->counts_instructions : clock_choice == CLOCK_ON;
    Error ignored;
    if (!tool_is_sound(&ignored))
        return nothing;
    if (tool->probes) {
        apart_attempt(walk_module, &module);
        add_own_requests(&module);
    } else {
        walk_module(&module);
    }
    VEC_SORT(module.probes.requests);
    return tool_is_sound(&ignored) ? module.probes : nothing;
}
