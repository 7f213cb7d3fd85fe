/* decode.c: what shared code is told about an instruction. */
#include "target/arm/arm.h"

static bool read_operation(Slice bytes, unsigned mode, unsigned context, ArmOp *op)
{
    return mode ? arm_read_thumb(bytes, context, op) : arm_read_a32(bytes, op);
}

ArmOp arm_operation(const Insn *insn, const uint8_t *bytes)
{
    ArmOp op;
    read_operation((Slice){bytes, insn->length}, insn->mode, insn->context, &op);
    return op;
}

static unsigned flags_tested(unsigned condition)
{
    static const uint8_t by_pair[] = {ARM_SET_NZ,
                                      ARM_SET_C,
                                      ARM_SET_NZ,
                                      ARM_SET_V,
                                      ARM_SET_NZ | ARM_SET_C,
                                      ARM_SET_NZ | ARM_SET_V,
                                      ARM_SET_NZ | ARM_SET_V,
                                      0};
    return by_pair[condition / 2];
}

static bool restores_from_stack(const ArmOp *op)
{
    return op->loads && (op->n == ARM_SP || (op->n == ARM_FP && (op->list & arm_bit(ARM_SP))));
}

static FlowKind flow_of(const ArmOp *op)
{
    switch (op->kind) {
    case ARM_B:
        return op->condition == ARM_ALWAYS ? FLOW_JUMP : FLOW_BRANCH;
    case ARM_CBZ:
        return FLOW_BRANCH;
    case ARM_BL:
    case ARM_BL_EXCHANGE:
        return FLOW_CALL;
    case ARM_BX:
        return op->m == ARM_LR ? FLOW_RETURN : op->m == ARM_PC && op->is_thumb ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
    case ARM_BLX:
        return FLOW_CALL_INDIRECT;
    case ARM_TABLE_BRANCH:
        return FLOW_JUMP_INDIRECT;
    case ARM_SVC:
        return FLOW_SYSTEM;
    case ARM_TRAP:
        return op->condition == ARM_ALWAYS ? FLOW_STOP : FLOW_ON;
    default:
        if (!(op->written & arm_bit(ARM_PC)))
            return FLOW_ON;
        bool pops = restores_from_stack(op) && (op->list || op->step > 0);
        return pops || (op->kind == ARM_MOV && op->m == ARM_LR && !op->shift) ? FLOW_RETURN : FLOW_JUMP_INDIRECT;
    }
}

static void set_reference(Insn *insn, const ArmOp *op)
{
    int32_t to_pc = (int32_t)(arm_pc_value(op, insn->address) - insn->address);
    bool is_direct = insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH || insn->flow == FLOW_CALL;
    bool is_sum = (op->kind == ARM_ADD || op->kind == ARM_SUB) && op->n == ARM_PC && op->m == ARM_NONE;
    if (is_direct || arm_is_literal(op) || (is_sum && insn->flow == FLOW_ON)) {
        insn->reference_kind = is_direct ? REFERS_TO_TARGET : is_sum ? REFERS_TO_ADDRESS : REFERS_TO_DATA;
        insn->reference =
            (int32_t)((uint32_t)to_pc + (op->kind == ARM_SUB ? -(uint32_t)op->immediate : (uint32_t)op->immediate));
        insn->data_size = (uint8_t)op->access_size;
    }
    if (op->kind == ARM_PRELOAD)
        insn->reference_kind = REFERS_TO_NOTHING;
    if (is_direct && (op->kind == ARM_BL_EXCHANGE || op->kind == ARM_BX))
        insn->traits |= INSN_SWITCHES_MODE;
}

static void set_stack_use(Insn *insn, const ArmOp *op)
{
    bool adjusts = (op->kind == ARM_ADD || op->kind == ARM_SUB) && op->n == ARM_SP && op->m == ARM_NONE &&
                   op->immediate >= 0 && op->immediate <= INT16_MAX;
    if (restores_from_stack(op))
        insn->traits |= INSN_STACK_READ;
    if (!(op->written & arm_bit(ARM_SP)))
        return;
    if (op->loads && (op->d == ARM_SP || (op->list & arm_bit(ARM_SP))))
        insn->traits |= restores_from_stack(op) ? INSN_STACK_RESET : INSN_STACK_RESET | INSN_STACK_SWITCH;
    else if ((op->step || adjusts) && (op->condition == ARM_ALWAYS || insn->flow != FLOW_ON))
        insn->stack_growth = (int16_t)(op->step ? -op->step : op->kind == ARM_SUB ? op->immediate : -op->immediate);
    else
        insn->traits |= INSN_STACK_RESET;
}

static void set_sets(Insn *insn, const ArmOp *op)
{
    bool only_saves_link = (op->stores && op->n == ARM_SP) || insn->flow == FLOW_RETURN || op->kind == ARM_SYSTEM;
    bool is_call = insn->flow == FLOW_CALL || insn->flow == FLOW_CALL_INDIRECT;
    insn->reads = (uint8_t)(op->flags_read | flags_tested(op->condition) |
                            ((op->read & arm_bit(ARM_LR)) && !only_saves_link ? ARM_SET_LINK : 0));
    insn->writes =
        (uint8_t)((op->condition == ARM_ALWAYS ? op->flags_written : 0) |
                  ((op->written & arm_bit(ARM_LR)) && !is_call && insn->flow != FLOW_RETURN ? ARM_SET_LINK : 0));
}

/* The PC in a frame's record is never used. Elsewhere it would have to be put on the stack by way of the stack. */
static bool can_move(const ArmOp *op, uint64_t address)
{
    if (!(op->read & arm_bit(ARM_PC)))
        return true;
    if (op->kind == ARM_TRANSFER_LIST)
        return op->list & arm_bit(ARM_LR);
    return op->kind == ARM_BX ? address % 4 == 0 : !((op->read | op->written) & arm_bit(ARM_SP));
}

/* An Insn's `detail`: when its destination is sure to be written, though it has a condition. */
enum { WRITTEN_UNLESS_TAKEN = 1, WRITTEN_IF_TAKEN, WRITTEN_ANYWAY };

static unsigned relation_to_branch(Slice bytes, const Insn *insn, const ArmOp *op)
{
    enum { FARTHEST = 12 };
    ArmOp next = *op;
    unsigned context = insn->next_context;
    for (int seen = 0; seen < FARTHEST && !next.flags_written && next.kind != ARM_SYSTEM && flow_of(&next) == FLOW_ON;
         seen++) {
        bytes = (Slice){bytes.data + next.size, bytes.size - next.size};
        if (!read_operation(bytes, insn->mode, context, &next))
            return 0;
        if (next.kind == ARM_B && next.condition >> 1 == op->condition >> 1)
            return next.condition == op->condition ? WRITTEN_IF_TAKEN : WRITTEN_UNLESS_TAKEN;
        context = next.kind == ARM_IT ? (unsigned)next.immediate : arm_next_it_state(context);
    }
    return 0;
}

/* Whether an instruction just after writes the same register whenever this one does not. */
static bool has_complement(Slice bytes, const Insn *insn, const ArmOp *op)
{
    ArmOp next = *op;
    unsigned context = insn->next_context;
    for (int seen = 0; seen < 3 && !next.flags_written && (context || !insn->mode); seen++) {
        bytes = (Slice){bytes.data + next.size, bytes.size - next.size};
        if (!read_operation(bytes, insn->mode, context, &next) || next.condition >> 1 != op->condition >> 1 ||
            flow_of(&next) != FLOW_ON || (next.condition != op->condition && (next.read & arm_bit(op->d))))
            return false;
        if (next.condition != op->condition && (next.written & arm_bit(op->d)))
            return true;
        context = arm_next_it_state(context);
    }
    return false;
}

/* The ARM encoding adds a long distance to the PC in several steps, and the first leads nowhere in particular. */
static bool is_partial_sum(Slice bytes, const ArmOp *op)
{
    ArmOp next;
    return !op->is_thumb && arm_read_a32((Slice){bytes.data + op->size, bytes.size - op->size}, &next) &&
           next.kind == op->kind && next.d == op->d && next.n == op->d && next.m == ARM_NONE;
}

bool arm_decode(Slice bytes, uint64_t site, Insn *out)
{
    *out = (Insn){(uint32_t)site & ~(uint32_t)ARM_THUMB_BIT, .mode = site & ARM_THUMB_BIT,
                  .context = (uint8_t)(site >> CONTEXT_SHIFT)};
    ArmOp op;
    if ((!out->mode && out->address % 4) || !read_operation(bytes, out->mode, out->context, &op) ||
        !can_move(&op, out->address))
        return false;
    out->length = op.size;
    out->next_context = (uint8_t)(op.kind == ARM_IT ? (unsigned)op.immediate : arm_next_it_state(out->context));
    out->flow = (uint8_t)flow_of(&op);
    bool is_transfer = out->flow != FLOW_ON && out->flow != FLOW_BRANCH && out->flow != FLOW_SYSTEM;
    out->traits = (op.kind == ARM_NOP ? INSN_NO_OP | INSN_PADDING : 0U) | (op.is_unusual ? INSN_UNLIKELY : 0U) |
                  (is_transfer && op.condition != ARM_ALWAYS ? INSN_CONDITIONAL : 0U);
    if (op.kind == ARM_EXCLUSIVE && op.loads != op.stores)
        out->traits |= op.loads ? INSN_LOCKS : INSN_UNLOCKS;
    if (op.stores && op.n == ARM_SP && op.step < 0 && (op.read & arm_bit(ARM_LR)))
        out->traits |= INSN_OPENS_FRAME;
    if (op.condition != ARM_ALWAYS && out->flow == FLOW_ON && op.d != ARM_NONE)
        out->detail = (uint8_t)(has_complement(bytes, out, &op) ? WRITTEN_ANYWAY : relation_to_branch(bytes, out, &op));
    set_reference(out, &op);
    if (out->reference_kind == REFERS_TO_ADDRESS && is_partial_sum(bytes, &op))
        out->reference_kind = REFERS_TO_NOTHING;
    set_stack_use(out, &op);
    set_sets(out, &op);
    return true;
}

RegisterUse arm_register_use(const Insn *insn, const uint8_t *bytes)
{
    ArmOp op = arm_operation(insn, bytes);
    unsigned written = op.written & ~arm_bit(ARM_PC), read = op.read & ~arm_bit(ARM_PC);
    if (op.kind == ARM_SVC) {
        read = ARM_LOW_REGISTERS | arm_bit(ARM_IP);
        written = arm_bit(ARM_R0);
    }
    uint16_t destination = (uint16_t)(written & arm_bit(op.d));
    unsigned sometimes =
        op.condition == ARM_ALWAYS ? 0 : written & ~(insn->detail == WRITTEN_ANYWAY ? arm_bit(op.d) : 0);
    return (RegisterUse){
        read | sometimes,
        written,
        (op.loads || op.stores) && op.n != ARM_SP && op.n != ARM_PC,
        (uint16_t)(sometimes & ~read),
        {insn->detail == WRITTEN_UNLESS_TAKEN ? destination : 0, insn->detail == WRITTEN_IF_TAKEN ? destination : 0}};
}

bool arm_may_store(const Insn *insn, const uint8_t *bytes)
{
    ArmOp op = arm_operation(insn, bytes);
    return op.stores && op.n != ARM_SP;
}
