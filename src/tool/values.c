/* values.c: memory operands, and the values of inlay/instrument.h. Most know no target until a request takes them. */
#include "tool/requests.h"

#include <inttypes.h>

enum { VALUE_REGISTER = VALUE_NOTE + 1, VALUE_STACK_POINTER, VALUE_ARGUMENT, VALUE_RETURN_ADDRESS, VALUE_RESULT };
enum { VALUE_SYSTEM_NUMBER = VALUE_RESULT + 1, VALUE_SYSTEM_ARGUMENT, VALUE_STACK_LEVEL };

typedef union {
    InlayValue packed;
    struct {
        Value value;
        uint32_t block;
    };
} Packing;

_Static_assert(sizeof(Packing) == sizeof(InlayValue), "the public type has room");

static InlayValue pack(Value value, uint32_t block)
{
    return (Packing){.value = value, .block = block}.packed;
}

InlayValue value_of_formula(Formula formula)
{
    return pack((Value){.formula = formula}, 0);
}

static InlayValue value_of_kind(unsigned kind, unsigned number)
{
    return pack((Value){formula_of(FORMULA_SUM, NO_SOURCE, number), .kind = (uint8_t)kind}, 0);
}

static InlayValue value_about(InlayInstruction at, Formula formula)
{
    bool is_constant = formula.base == NO_SOURCE && formula.index == NO_SOURCE && formula.kind != FORMULA_TAKEN &&
                       !(formula.traits & FORMULA_LOADS);
    return pack((Value){formula, (uint32_t)at.index, is_constant ? VALUE_HERE : VALUE_ABOUT, 0}, at.block.id);
}

static const Drafts *decode_accesses(InlayInstruction at)
{
    InlayModule *module = at.block.module;
    Drafts *drafts = module->drafts;
    if (drafts->decoded != insn_of(at))
        drafts->access_count = probing_of(module)->accesses(insn_of(at), bytes_of(at), drafts->accesses);
    drafts->decoded = insn_of(at);
    return drafts;
}

size_t inlay_operand_count(InlayInstruction instruction)
{
    return decode_accesses(instruction)->access_count;
}

InlayOperand inlay_operand(InlayInstruction instruction, size_t index)
{
    checked_index(index, inlay_operand_count(instruction), __func__);
    const Access *access = &decode_accesses(instruction)->accesses[index];
    return (InlayOperand){instruction, index, access->size, access->reads, access->writes, access->measure != 0};
}

static InlayValue value_measured(InlayOperand operand, ValueKind kind)
{
    return pack((Value){formula_of(FORMULA_SUM, NO_SOURCE, 0), (uint32_t)operand.instruction.index, (uint8_t)kind,
                        (uint8_t)operand.index},
                operand.instruction.block.id);
}

InlayValue inlay_address_of(InlayOperand operand)
{
    return operand.varies ? value_measured(operand, VALUE_MEASURED_ADDRESS)
                          : value_about(operand.instruction,
                                        decode_accesses(operand.instruction)->accesses[operand.index].address);
}

InlayValue inlay_size_of(InlayOperand operand)
{
    return operand.varies ? value_measured(operand, VALUE_MEASURED_SIZE) : inlay_constant(operand.size);
}

InlayValue inlay_constant(uint64_t number)
{
    return value_of_formula(formula_of(FORMULA_SUM, NO_SOURCE, (int64_t)number));
}

InlayValue inlay_site_id(InlaySite site)
{
    return value_of_formula(formula_of(FORMULA_SITE, NO_SOURCE, site.id));
}

InlayValue inlay_pc(InlayInstruction instruction)
{
    return value_of_formula(formula_of(FORMULA_ORIGINAL, NO_SOURCE, (int64_t)instruction.address));
}

InlayValue inlay_is_taken(InlayInstruction branch)
{
    const Insn *insn = insn_of(branch);
    if (!has_condition(insn))
        return inlay_constant(insn->flow != FLOW_ON && insn->flow != FLOW_SYSTEM && insn->flow != FLOW_STOP);
    return value_about(branch, probing_of(branch.block.module)->condition_of(insn, bytes_of(branch)));
}

InlayValue inlay_target_of(InlayInstruction transfer)
{
    transfer.block.module->probes.sees_returns |= insn_of(transfer)->flow == FLOW_RETURN;
    return value_about(transfer, probing_of(transfer.block.module)->target_of(insn_of(transfer), bytes_of(transfer)));
}

InlayValue inlay_register(unsigned dwarf_number)
{
    return value_of_kind(VALUE_REGISTER, dwarf_number);
}

InlayValue inlay_stack_pointer(void)
{
    return value_of_kind(VALUE_STACK_POINTER, 0);
}

InlayValue inlay_stack_level(void)
{
    return value_of_kind(VALUE_STACK_LEVEL, 0);
}

InlayValue inlay_argument(unsigned index)
{
    return value_of_kind(VALUE_ARGUMENT, index);
}

InlayValue inlay_return_address(void)
{
    return value_of_kind(VALUE_RETURN_ADDRESS, 0);
}

InlayValue inlay_result(void)
{
    return value_of_kind(VALUE_RESULT, 0);
}

InlayValue inlay_system_number(void)
{
    return value_of_kind(VALUE_SYSTEM_NUMBER, 0);
}

InlayValue inlay_system_argument(unsigned index)
{
    return value_of_kind(VALUE_SYSTEM_ARGUMENT, index);
}

InlayValue value_of_note(void)
{
    return value_of_kind(VALUE_NOTE, 0);
}

InlayValue inlay_thread_value(void)
{
    return value_of_formula(formula_of(FORMULA_WORD, NO_SOURCE, PROBE_NUMBER));
}

InlayValue inlay_time_value(void)
{
    return value_of_formula(formula_of(FORMULA_TIME, NO_SOURCE, 0));
}

InlayValue inlay_executed(void)
{
    return value_of_formula(formula_of(FORMULA_EXECUTED, NO_SOURCE, 0));
}

static Formula register_among(const uint8_t *registers, size_t count, int64_t index, const char *function)
{
    if ((size_t)index >= count)
        inlay_fail("%s(%" PRId64 ") does not exist; the last is %zu", function, index, count - 1);
    return formula_of(FORMULA_SUM, registers[(size_t)index < count ? index : 0], 0);
}

static bool is_at_call(InlayPoint point)
{
    const Flow *flow = point.block.module->flow;
    const Block *block = block_of(point.block);
    if (point.kind > POINT_ARRIVAL)
        return is_before(point) && flow_is_call(insn_of(inlay_instruction(point.block, point.index))->flow);
    return (flow_marks(flow, block_address(flow, point.block.id)) & MARK_LANDING_PAD) ||
           (point.block.id && block[-1].region == block->region && block[-1].next == point.block.id &&
            flow_is_call(block_last(flow, block - 1)->flow));
}

static int32_t about_to_pop(InlayPoint point)
{
    const Probing *probing = probing_of(point.block.module);
    InlayInstruction at = inlay_instruction(point.block, point.index);
    bool returns = is_before(point) && insn_of(at)->flow == FLOW_RETURN;
    return returns && probing->popped_by ? probing->popped_by(insn_of(at), bytes_of(at)) : 0;
}

Formula stack_level(InlayPoint point)
{
    const Target *target = point.block.module->flow->target;
    return formula_of(FORMULA_SUM, target->probes->stack_pointer,
                      target->link && !is_at_call(point) ? about_to_pop(point) - target->word_size : 0);
}

Formula return_address(InlayPoint point)
{
    const Probing *probing = probing_of(point.block.module);
    InlayInstruction at = inlay_instruction(point.block, point.index);
    return about_to_pop(point) ? probing->target_of(insn_of(at), bytes_of(at)) : probing->return_address;
}

static Formula formula_for_target(InlayPoint point, Value value)
{
    const Probing *probing = probing_of(point.block.module);
    int64_t number = value.formula.offset;
    const Insn *insn = insn_of(inlay_instruction(point.block, point.index));
    switch (value.kind) {
    case VALUE_REGISTER:
        return register_among(probing->dwarf_registers, probing->register_count, number, "inlay_register");
    case VALUE_STACK_POINTER:
        return formula_of(FORMULA_SUM, probing->stack_pointer, 0);
    case VALUE_STACK_LEVEL:
        return stack_level(point);
    case VALUE_ARGUMENT:
        return probing->argument((unsigned)number, point.kind == POINT_BEFORE && flow_is_call(insn->flow));
    case VALUE_RETURN_ADDRESS:
        point.block.module->probes.sees_returns = true;
        return return_address(point);
    case VALUE_RESULT:
        if (probing->system_failure && point.kind == POINT_RETURN && !is_at_call(point))
            return (Formula){0, probing->result, probing->system_failure, FORMULA_SYSTEM_RESULT, 1, 0};
        return formula_of(FORMULA_SUM, probing->result, 0);
    case VALUE_SYSTEM_NUMBER:
        return formula_of(FORMULA_SUM, probing->system_number, 0);
    default:
        return register_among(probing->system_arguments, COUNT_OF(probing->system_arguments), number,
                              "inlay_system_argument");
    }
}

static bool has_run_by(InlayPoint point, uint32_t block, uint32_t instruction)
{
    return block == point.block.id && point.kind > POINT_ARRIVAL &&
           (point.kind > POINT_BEFORE || instruction + (point.kind == POINT_AFTER) <= point.index);
}

Value resolve_value(InlayPoint point, InlayValue packed)
{
    Packing packing = {packed};
    Value value = packing.value;
    if (value.kind > VALUE_NOTE)
        return (Value){.formula = formula_for_target(point, value)};
    if (value.formula.kind == FORMULA_EXECUTED && !point.block.module->probes.has_clock)
        inlay_fail("inlay_executed needs `.counts_instructions = true` in INLAY_TOOL");
    if (value.kind == VALUE_HERE || value.kind == VALUE_NOTE)
        return value;
    if (!has_run_by(point, packing.block, value.instruction))
        inlay_fail("a value for %#" PRIx64 " is about a later instruction, or one in another block; take it before its "
                   "own instruction, and keep it in an INLAY_PER_THREAD variable",
                   inlay_instruction(point.block, point.index).address);
    if (value.formula.kind == FORMULA_TAKEN && point.kind >= POINT_TAKEN)
        return (Value){.formula = formula_of(FORMULA_SUM, NO_SOURCE, point.kind == POINT_TAKEN)};
    return value;
}
