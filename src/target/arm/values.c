/* values.c: constants that are built over several instructions.
 *
 * Position-independent code loads a distance from its literals and adds the PC to it, and the rest uses MOVW and MOVT.
 * Either way the parts can lie far apart. */
#include "target/arm/arm.h"

enum { FARTHEST_DEFINITION = 48, DEEPEST = 4 };

size_t arm_definition(Run run, size_t index, unsigned reg)
{
    for (size_t i = index; i-- && index - i < FARTHEST_DEFINITION;) {
        bool is_call = run.insns[i].flow == FLOW_CALL || run.insns[i].flow == FLOW_CALL_INDIRECT;
        if (((is_call ? ARM_CALLER_SAVED : 0) | arm_register_use(&run.insns[i], run_bytes(run, i)).written) &
            arm_bit(reg))
            return i;
    }
    return run.count;
}

static ArmValue result_of(Run run, size_t index, unsigned depth);

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST */
static ArmValue value_before(Run run, size_t index, unsigned reg, unsigned depth)
{
    if (reg == ARM_PC) {
        ArmOp op = arm_operation_in(run, index);
        return (ArmValue){ARM_ADDRESS, arm_pc_value(&op, run.insns[index].address)};
    }
    size_t definition = depth < DEEPEST ? arm_definition(run, index, reg) : run.count;
    if (definition == run.count)
        return (ArmValue){0};
    ArmOp op = arm_operation_in(run, definition);
    return op.d == reg && op.condition == ARM_ALWAYS ? result_of(run, definition, depth + 1) : (ArmValue){0};
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static ArmValue result_of(Run run, size_t index, unsigned depth)
{
    const Insn *insn = &run.insns[index];
    ArmOp op = arm_operation_in(run, index);
    if (op.kind == ARM_TRANSFER && op.access_size == 4 && arm_is_literal(&op) && (insn->traits & INSN_READS_CONSTANT))
        return (ArmValue){ARM_NUMBER, (uint32_t)load_uint(run_bytes(run, index) + insn->reference, 4)};
    if ((op.kind != ARM_MOV && op.kind != ARM_MOVT && op.kind != ARM_ADD && op.kind != ARM_SUB) || op.shift)
        return (ArmValue){0};
    ArmValue operand =
        op.m == ARM_NONE ? (ArmValue){ARM_NUMBER, (uint32_t)op.immediate} : value_before(run, index, op.m, depth);
    if (op.kind == ARM_MOV || !operand.kind)
        return operand;
    ArmValue first = value_before(run, index, op.n, depth);
    if (!first.kind)
        return first;
    if (op.kind == ARM_MOVT)
        return first.kind == ARM_NUMBER ? (ArmValue){ARM_NUMBER, operand.value << 16 | (first.value & 0xffff)}
                                        : (ArmValue){0};
    if (operand.kind == ARM_NUMBER)
        return (ArmValue){first.kind, op.kind == ARM_ADD ? first.value + operand.value : first.value - operand.value};
    return op.kind == ARM_ADD && first.kind == ARM_NUMBER ? (ArmValue){ARM_ADDRESS, first.value + operand.value}
                                                          : (ArmValue){0};
}

ArmValue arm_value_before(Run run, size_t index, unsigned reg)
{
    return value_before(run, index, reg, 0);
}

ArmValue arm_result_of(Run run, size_t index)
{
    return result_of(run, index, 0);
}

/* Where the run does not reach back to it, the nearest literal that is loaded into the register is likely the one. */
static ArmValue guess_literal(const Surroundings *surroundings, const Insn *insn, unsigned reg)
{
    enum { FARTHEST = 256 };
    unsigned step = insn->mode ? 2 : 4;
    for (uint64_t address = insn->address - step; insn->address - address <= FARTHEST; address -= step) {
        Slice bytes = surroundings->bytes_at(surroundings->image, address);
        Insn load;
        if (!arm_decode(bytes, address | insn->mode, &load) || load.reference_kind != REFERS_TO_DATA ||
            load.data_size != 4 || arm_operation(&load, bytes.data).d != reg)
            continue;
        Reader literal = reader_of(surroundings->bytes_at(surroundings->image, insn_reference(&load)));
        return (ArmValue){ARM_NUMBER, (uint32_t)get_uint(&literal, 4)};
    }
    return (ArmValue){0};
}

static void refer_to(Insn *insn, ReferenceKind kind, uint32_t address)
{
    insn->reference_kind = (uint8_t)kind;
    insn->reference = (int32_t)(address - (kind == REFERS_TO_NUMBER ? 0 : (uint32_t)insn->address));
}

static void refine_sum_with_pc(Run run, const Surroundings *surroundings, Insn *last, const ArmOp *op)
{
    unsigned other = op->n == ARM_PC ? op->m : op->n;
    ArmValue distance = arm_value_before(run, run.count - 1, other);
    if (!distance.kind)
        distance = guess_literal(surroundings, last, other);
    /* The rest of the analysis gives up on code that refers far outside its module. */
    uint32_t address = distance.value + arm_pc_value(op, last->address);
    if (distance.kind == ARM_NUMBER && surroundings->bytes_at(surroundings->image, address).size)
        refer_to(last, REFERS_TO_ADDRESS, address);
}

/* Only a stub in the PLT branches through ip in this way. Other loads matter if they reach literals by way of ADR. */
static void refine_load(Run run, Insn *last, const ArmOp *op)
{
    bool is_stub = op->d == ARM_PC && op->n == ARM_IP && op->writes_back && !op->adds_afterwards;
    size_t definition = arm_definition(run, run.count - 1, op->n);
    if (definition == run.count ||
        !(is_stub || (last->flow == FLOW_ON && run.insns[definition].reference_kind == REFERS_TO_ADDRESS)))
        return;
    ArmValue base = arm_value_before(run, run.count - 1, op->n);
    if (base.kind != ARM_ADDRESS)
        return;
    refer_to(last, REFERS_TO_DATA, base.value + (op->adds_afterwards ? 0 : (uint32_t)op->immediate));
    last->data_size = (uint8_t)op->access_size;
}

/* Whether what is popped into the PC was put there from some other register than the link. */
static bool pops_own_target(Run run, const ArmOp *pop)
{
    int32_t slot = pop->list ? pop->access_size - 4 : 0;
    for (size_t i = run.count - 1; i-- && run.insns[i].flow == FLOW_ON && !(run.insns[i].traits & INSN_STACK_RESET);) {
        ArmOp op = arm_operation_in(run, i);
        slot -= run.insns[i].stack_growth;
        if (op.stores && op.n == ARM_SP && (uint32_t)(slot - op.immediate) < op.access_size)
            return !(op.read & arm_bit(ARM_LR));
    }
    return false;
}

/* Before BLX, a call was `mov lr, pc` and a jump. */
static bool follows_link(Run run, const ArmOp *jump)
{
    if (run.count < 2 || jump->is_thumb)
        return false;
    ArmOp op = arm_operation_in(run, run.count - 2);
    return op.kind == ARM_MOV && op.d == ARM_LR && op.m == ARM_PC && !op.shift && op.condition == jump->condition &&
           !((jump->read | jump->written) & arm_bit(ARM_LR));
}

static bool follows_partial_sum(Run run)
{
    return run.count > 1 && arm_operation_in(run, run.count - 2).n == ARM_PC &&
           run.insns[run.count - 2].reference_kind == REFERS_TO_NOTHING;
}

void arm_refine(Run run, const Surroundings *surroundings, Insn *last)
{
    ArmOp op = arm_operation_in(run, run.count - 1);
    if (last->flow == FLOW_JUMP_INDIRECT && follows_link(run, &op)) {
        last->flow = FLOW_CALL_INDIRECT;
    } else if (last->flow == FLOW_RETURN && op.n == ARM_SP && pops_own_target(run, &op)) {
        last->flow = FLOW_JUMP_INDIRECT;
    } else if (op.kind == ARM_ADD && last->flow == FLOW_ON && (op.read & arm_bit(ARM_PC)) && op.m != ARM_NONE &&
               !op.shift) {
        refine_sum_with_pc(run, surroundings, last, &op);
    } else if (op.kind == ARM_MOVT || (op.kind == ARM_ADD && !op.is_thumb && op.d == op.n && op.m == ARM_NONE &&
                                       op.d != ARM_IP && follows_partial_sum(run))) {
        ArmValue result = arm_result_of(run, run.count - 1);
        if (result.kind)
            refer_to(last, result.kind == ARM_NUMBER ? REFERS_TO_NUMBER : REFERS_TO_ADDRESS, result.value);
    } else if (op.loads && op.n < ARM_SP && (op.m == ARM_NONE || op.adds_afterwards)) {
        refine_load(run, last, &op);
    }
}

uint64_t arm_constant_argument(Run run, unsigned argument)
{
    return argument <= ARM_R3 ? arm_value_before(run, run.count - 1, argument).value : 0;
}
