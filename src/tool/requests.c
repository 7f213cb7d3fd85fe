/* requests.c: check each request of inlay/instrument.h, and note it for the translator. */
#include "tool/requests.h"

#include <inttypes.h>

/* A point's `condition` is its depth, and above that the number of the innermost. */
enum { DEPTH_BITS = 4, DEPTH_MASK = (1 << DEPTH_BITS) - 1 };

/* The runtime's own probes are named without their parameters. */
static size_t count_parameters(InlayProbe probe)
{
    const char *list = strchrnul(probe, '(');
    size_t count = *list && strcmp(list, "(void)") != 0 && strcmp(list, "()") != 0;
    for (int depth = 0; *list; list++) {
        depth += (*list == '(') - (*list == ')');
        count += depth == 1 && *list == ',';
    }
    return count;
}

/* As the tool spells it. */
static const char *spell_probe(InlayProbe probe)
{
    const char *kind_end = strchr(probe + strlen("inlay_"), '_');
    return kind_end ? kind_end + 1 : probe;
}

static void check_parameters(InlayProbe probe)
{
    static const char *const fractions[] = {"double ", "float "};
    for (size_t i = 0; i < COUNT_OF(fractions); i++)
        for (const char *at = probe; (at = strstr(at, fractions[i])); at++)
            if (at > probe && strchr("( ", at[-1]) && strcspn(at, "*[") > strcspn(at, ",)"))
                inlay_fail("%s has a floating-point parameter; a probe is given only integers and pointers",
                           spell_probe(probe));
}

static const KnownProbe *find_probe(InlayModule *module, InlayProbe name)
{
    Drafts *drafts = module->drafts;
    VEC_EACH (known, drafts->probes)
        if (known->name == name)
            return known;
    const ProbeImage *image = module->tool->probes;
    const ProbeSymbol *symbol =
        probe_image_find(image, arena_printf(module->arena, "%.*s", (int)strcspn(name, "("), name));
    KnownProbe known = {name, symbol ? (uint32_t)symbol->address : 0, ARENA_NEW(module->arena, Snippet, 1),
                        count_parameters(name)};
    check_parameters(name);
    if (symbol)
        *known.snippet = probing_of(module)->make_snippet(
            module->arena, (Slice){probe_image_at(image, symbol->address), symbol->size}, symbol->address);
    else
        inlay_fail("'%s' is not a probe; define it with INLAY_PROBE", name);
    VEC_PUSH(module->arena, drafts->probes, known);
    return &VEC_LAST(drafts->probes);
}

uint32_t probe_address(InlayModule *module, const char *name)
{
    return find_probe(module, name)->address;
}

static void expect_probe(InlayProbe probe, const char *prefix, const char *request, const char *macro)
{
    if (!has_prefix(probe, prefix))
        inlay_fail("%s needs a probe that is defined with %s", request, macro);
}

static void add_at(InlayPoint point, Request request, const InlayValue *values)
{
    InlayModule *module = point.block.module;
    Value *resolved = ARENA_NEW(module->arena, Value, request.action.value_count);
    for (size_t i = 0; i < request.action.value_count; i++)
        resolved[i] = resolve_value(point, values[i]);
    request.block = point.block.id;
    request.index = point.index;
    request.point = (uint8_t)point.kind;
    request.values = resolved;
    VEC_PUSH(module->arena, module->probes.requests, request);
}

static bool leaves_function(InlayBlock block, InlayInstruction last)
{
    const Insn *insn = insn_of(last);
    uint32_t taken = block_of(block)->taken;
    if (insn->flow != FLOW_JUMP && insn->flow != FLOW_BRANCH)
        return insn->flow == FLOW_RETURN ||
               (insn->flow == FLOW_JUMP_INDIRECT && flow_slot_of(block.module->flow, insn));
    if (taken == NO_BLOCK)
        return true;
    InlayFunction other = inlay_block_function((InlayBlock){block.module, taken});
    return other.id != block_of(block)->region && flow_starts_function(block.module->flow, taken) &&
           !inlay_function_is_part(other);
}

/* A function can also return from a part that only it jumps to. */
static void add_at_exits(InlayFunction function, Request request, const InlayValue *values, bool follows_parts)
{
    VEC(uint32_t) parts = {0};
    for (size_t i = 0; i < inlay_block_count(function); i++) {
        InlayBlock block = inlay_block(function, i);
        InlayInstruction last = inlay_instruction(block, inlay_instruction_count(block) - 1);
        uint32_t taken = flow_is_call(insn_of(last)->flow) ? NO_BLOCK : block_of(block)->taken;
        if (leaves_function(block, last)) {
            add_at(inlay_on_taken(last), request, values);
        } else if (follows_parts && taken != NO_BLOCK) {
            InlayFunction part = inlay_block_function((InlayBlock){function.module, taken});
            bool is_new = part.id != function.id && inlay_function_is_part(part);
            VEC_EACH (seen, parts)
                is_new &= *seen != part.id;
            if (is_new)
                VEC_PUSH(function.module->arena, parts, part.id);
        }
    }
    VEC_EACH (part, parts)
        add_at_exits((InlayFunction){function.module, *part}, request, values, false);
}

static void add_at_entries(InlayFunction function, Request request, const InlayValue *values)
{
    for (size_t i = 0;
         i < inlay_block_count(function) && flow_starts_function(function.module->flow, inlay_block(function, i).id);
         i++)
        add_at(inlay_on_arrival(inlay_block(function, i)), request, values);
}

static void add_request(InlayPoint point, Request request, const InlayValue *values, size_t count)
{
    Drafts *drafts = point.block.module->drafts;
    size_t most = request.action.kind == ACTION_RECORD ? INLAY_MOST_VALUES : MOST_ARGUMENTS;
    uint32_t depth = point.condition & DEPTH_MASK;
    if (count > most)
        inlay_fail("a request has %zu values, and can have at most %zu; split it in two", count, most);
    if (depth && (depth > drafts->open_count || drafts->open_conditions[depth - 1] != point.condition))
        inlay_fail("a point from inlay_if was used after a request for another; use it at once");
    drafts->open_count = depth;
    request.depth = (uint8_t)depth;
    request.action.value_count = (uint8_t)(count > most ? 0 : count);
    InlayFunction function = inlay_block_function(point.block);
    if (point.kind == POINT_EXITS && !inlay_function_is_part(function))
        add_at_exits(function, request, values, true);
    else if (point.kind == POINT_ENTRIES)
        add_at_entries(function, request, values);
    else if (point.kind < POINT_EXITS)
        add_at(point, request, values);
    if (point.kind == POINT_NEXT && flow_is_call(block_last(point.block.module->flow, block_of(point.block))->flow)) {
        InlayPoint back = return_point(point.block);
        if (back.kind == POINT_RETURN)
            add_at(back, request, values);
    }
}

static Action call_of(InlayModule *module, ActionKind kind, InlayProbe probe, size_t count)
{
    const KnownProbe *known = find_probe(module, probe);
    if (count < known->parameter_count)
        inlay_fail("%s is given %zu of its %zu values; add the rest to the request", spell_probe(probe), count,
                   known->parameter_count);
    return (Action){(uint8_t)kind, .probe = known->address, .snippet = known->snippet};
}

static InlaySite site_at(InlayPoint point)
{
    return inlay_site(inlay_instruction(point.block, point.index - (point.kind == POINT_AFTER)));
}

void inlay_count_flow(InlayFunction function)
{
    function.module->probes.counts_flow[function.id] = !function.module->probes.is_excluded[function.id];
}

InlaySite inlay_count(InlayPoint point)
{
    InlaySite site = site_at(point);
    add_request(point, (Request){.action = {ACTION_COUNT_SITE, .subject = (int32_t)site.id}}, NULL, 0);
    return site;
}

InlaySite inlay_record_values(InlayPoint point, const InlayValue *values, size_t count)
{
    InlaySite site = site_at(point);
    add_request(point, (Request){.action = {ACTION_RECORD, .subject = (int32_t)site.id}}, values, count);
    return site;
}

/* 0 unless it is a small constant. */
static int32_t amount_of(InlayPoint point, const SnippetAdd *add, const InlayValue *values, size_t count)
{
    if (add->amount || add->value >= count)
        return add->amount;
    Value value = resolve_value(point, values[add->value]);
    Formula sum = value.formula;
    bool is_constant = value.kind == VALUE_HERE && sum.kind == FORMULA_SUM && sum.base == NO_SOURCE &&
                       sum.index == NO_SOURCE && !sum.traits;
    return is_constant && sum.offset == (int32_t)sum.offset ? (int32_t)sum.offset : 0;
}

void inlay_call_values(InlayPoint point, InlayProbe probe, const InlayValue *values, size_t count)
{
    InlayModule *module = point.block.module;
    Action action = call_of(module, ACTION_CALL, probe, count);
    const SnippetAdd *adds = action.snippet->adds, *end = adds + action.snippet->add_count, *add = adds;
    while (add < end && amount_of(point, add, values, count))
        add++;
    if (add == adds || add < end) {
        add_request(point, (Request){.action = action}, values, count);
        return;
    }
    for (add = adds; add < end; add++) {
        int32_t word = probe_image_stripe(module->tool->probes, add->word, module->drafts->add_count);
        add_request(point,
                    (Request){.action = {ACTION_ADD, .subject = word, .amount = amount_of(point, add, values, count)}},
                    NULL, 0);
    }
    module->drafts->add_count++;
}

InlayPoint inlay_if_values(InlayPoint point, InlayProbe condition, const InlayValue *values, size_t count)
{
    Drafts *drafts = point.block.module->drafts;
    expect_probe(condition, "inlay_test_", "inlay_if", "INLAY_CONDITION");
    add_request(point, (Request){.action = call_of(point.block.module, ACTION_IF, condition, count)}, values, count);
    if (drafts->open_count == DEEPEST_CONDITION) {
        inlay_fail("inlay_if is nested more than %d deep; join some of the conditions", DEEPEST_CONDITION);
        return point;
    }
    point.condition = ++drafts->condition_count << DEPTH_BITS | (drafts->open_count + 1);
    drafts->open_conditions[drafts->open_count++] = point.condition;
    return point;
}

void inlay_snippet_values(InlayPoint point, const void *bytes, size_t size, const InlayValue *values, size_t count)
{
    InlayModule *module = point.block.module;
    Arena scratch = {0};
    Snippet snippet = probing_of(module)->make_snippet(&scratch, (Slice){bytes, size}, 0);
    snippet.code.data = arena_copy(module->arena, snippet.code.data, snippet.code.size);
    arena_free(&scratch);
    if (!snippet.can_inline)
        inlay_fail("a snippet must be whole instructions, at most 4,096 bytes, that keep to the general registers and "
                   "do not use the stack or their own address, call, or branch out; use a probe instead");
    add_request(point,
                (Request){.action = {ACTION_CALL, .snippet = arena_copy(module->arena, &snippet, sizeof snippet)}},
                values, count);
}

static void request_set(InlayPoint point, Source destination, int32_t stack_offset, InlayProbe probe,
                        const InlayValue *values, size_t count)
{
    expect_probe(probe, "inlay_value_", "a request that sets a value", "INLAY_VALUE_PROBE");
    Action action = call_of(point.block.module, ACTION_SET, probe, count);
    action.subject = destination;
    action.amount = stack_offset;
    add_request(point, (Request){.action = action}, values, count);
}

void inlay_set_values(InlayPoint point, InlayValue destination, InlayProbe probe, const InlayValue *values,
                      size_t count)
{
    Value value = resolve_value(point, destination);
    Formula place = value.formula;
    const Probing *probing = probing_of(point.block.module);
    if (value.kind == VALUE_HERE && place.traits == FORMULA_LOADS && place.base == probing->stack_pointer &&
        probing->sets_stack_words)
        request_set(point, NO_SOURCE, (int32_t)place.offset, probe, values, count);
    else if (value.kind != VALUE_HERE || place.kind != FORMULA_SUM || place.traits || place.offset ||
             place.base == NO_SOURCE || place.base == probing->stack_pointer)
        inlay_fail("inlay_set can only set a register other than the stack pointer; a probe can write memory itself");
    else
        request_set(point, place.base, 0, probe, values, count);
}

void inlay_skip(InlayInstruction instruction)
{
    if (insn_continues(insn_of(instruction)))
        add_request(inlay_before(instruction), (Request){.skips = true}, NULL, 0);
    else
        inlay_fail("the instruction at %#" PRIx64 " cannot be skipped, as nothing need follow a jump or a return",
                   instruction.address);
}

void inlay_replace_values(InlayFunction function, InlayProbe probe, const InlayValue *values, size_t count)
{
    request_set(inlay_on_entry(function), probing_of(function.module)->result, 0, probe, values, count);
    add_request(inlay_on_entry(function), (Request){.skips = true}, NULL, 0);
}

void inlay_wrap_values(InlayPoint point, InlayProbe leaving, InlayProbe entering, const InlayValue *values,
                       size_t count)
{
    InlayModule *module = point.block.module;
    InlayInstruction at = inlay_instruction(point.block, point.index);
    bool is_call = is_before(point) && flow_is_call(insn_of(at)->flow);
    expect_probe(leaving, "inlay_return_", "inlay_wrap", "INLAY_RETURN_PROBE");
    request_set(point, NOTE_SLOT, 0, entering, values, count);
    at.address += is_call ? at.size : 0;
    Formula slot = stack_level(point);
    slot.offset -= is_call ? module->flow->target->word_size : 0;
    InlayValue wrap[] = {value_of_formula(slot),
                         is_call ? inlay_constant(0) : value_of_formula(probing_of(module)->return_address),
                         inlay_pc(at), inlay_constant(probe_address(module, leaving)), value_of_note()};
    inlay_call_values(point, "inlay_enter_wrap", wrap, COUNT_OF(wrap));
}

void request_guarded(InlayPoint point, Guard guard, Source destination, const char *name, const InlayValue *values,
                     size_t count)
{
    Action action = call_of(point.block.module, destination == NO_SOURCE ? ACTION_CALL : ACTION_SET, name, count);
    action.subject = destination;
    add_request(point, (Request){.guard = (uint8_t)guard, .action = action}, values, count);
}
