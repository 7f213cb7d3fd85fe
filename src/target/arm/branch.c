/* branch.c: calls, jumps and returns. Any that is looked up leaves its target in ip or on the stack, for the runtime.
 */
#include "target/arm/arm.h"

static const Place search = {PLACE_RUNTIME, RUNTIME_SEARCH}, quick_search = {PLACE_RUNTIME, RUNTIME_FILL};

uint32_t arm_put_branch(Code *code, const Insn *insn, const uint8_t *bytes, Place target, Position at)
{
    ArmOp op = arm_operation(insn, bytes);
    code_mark(code, at);
    if (op.kind == ARM_CBZ)
        arm_put_jump_if_zero(code, op.test, op.m, target);
    else if (op.kind == ARM_BX && insn->flow == FLOW_JUMP)
        arm_put_exchange(code, target);
    else
        arm_put_jump_if(code, op.condition, target);
    return WAY_MIDWAY;
}

static void put_original_link(Code *code, uint64_t original)
{
    arm_put_place(code, ARM_LR, (Place){PLACE_ORIGINAL, original}, code->mode);
}

void arm_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at)
{
    bool changes_mode = code->callee_mode != code->mode;
    (void)free_spares;
    (void)at;
    if (!original) {
        arm_put_link(code, target, changes_mode);
        return;
    }
    put_original_link(code, original);
    (changes_mode ? arm_put_exchange : arm_put_jump)(code, target);
}

void arm_put_callee_prologue(Code *code, Position at)
{
    (void)code;
    (void)at;
}

static bool is_pop(const ArmOp *op)
{
    return op->loads && op->n == ARM_SP && op->step > 0 && (op->list ? op->immediate == 0 : op->adds_afterwards);
}

static void put_table_target(Code *code, const ArmOp *op, uint64_t address, unsigned result, unsigned scratch)
{
    arm_put_place(code, scratch, (Place){PLACE_ORIGINAL, arm_pc_value(op, address)}, 0);
    uint32_t base = op->n == ARM_PC ? scratch : op->n;
    arm_put(code, (op->shift ? 0xf8300010 : 0xf8100000) | base << 16 | result << 12 | op->m, 0);
    arm_put_data(code, ARM_ADD, result, scratch, result, ARM_LSL, 1);
}

/* Does all that the instruction does, but to `result` in place of the PC. */
static void put_target(Code *code, ArmOp op, uint64_t address, unsigned result, unsigned scratch, int32_t excess)
{
    enum { DESTINATION = 12 };
    bool stays_thumb = op.is_thumb && (op.kind == ARM_MOV || op.kind == ARM_ADD || op.kind == ARM_TABLE_BRANCH);
    if (op.kind == ARM_TABLE_BRANCH) {
        put_table_target(code, &op, address, result, scratch);
    } else if (op.kind == ARM_TRANSFER_LIST || (op.kind == ARM_TRANSFER && op.n == ARM_SP && op.m == ARM_NONE)) {
        arm_put_transfer(code, true, result, op.n,
                         (op.adds_afterwards ? 0 : op.immediate) + op.access_size - 4 + (op.n == ARM_SP ? excess : 0));
    } else if (op.m == ARM_PC && op.kind == ARM_BX) {
        arm_put_place(code, result, (Place){PLACE_ORIGINAL, arm_pc_value(&op, address)}, 0);
    } else if (op.is_thumb && op.kind == ARM_ADD) {
        arm_put_place(code, result, (Place){PLACE_ORIGINAL, arm_pc_value(&op, address)}, 0);
        arm_put_data(code, ARM_ADD, result, result, op.m, ARM_LSL, 0);
    } else if (op.size == 2 || op.kind == ARM_BX || op.kind == ARM_BLX) {
        arm_put_move(code, result, op.m);
    } else {
        op.word = (op.word & ~(0xfU << DESTINATION)) | result << DESTINATION;
        arm_put_without_pc(code, &op, address, result);
    }
    if (stays_thumb)
        arm_put_immediate(code, ARM_ORR, result, result, ARM_THUMB_BIT, false);
}

/* Leaves the target on top of the stack, by way of the word that the instruction would have popped last. */
static void put_pop_but_target(ArmLoan *loan, const ArmOp *op)
{
    Code *code = loan->code;
    arm_put_pop(code, op->list & ~arm_bit(ARM_PC));
    arm_commit(loan);
    if (op->list || op->step == 4)
        return;
    arm_put_push(code, arm_bit(ARM_R0));
    arm_put_transfer(code, true, ARM_R0, ARM_SP, 4);
    arm_put_transfer(code, false, ARM_R0, ARM_SP, op->step);
    arm_put_pop(code, arm_bit(ARM_R0));
    arm_put_immediate(code, ARM_ADD, ARM_SP, ARM_SP, (uint32_t)op->step - 4, false);
}

/* The others of a list, one at a time and the base last. The stack has the target on top. */
static void put_rest_of_list(Code *code, const ArmOp *op)
{
    int32_t offset = op->immediate + (op->n == ARM_SP ? 4 : 0), base_offset = 0;
    for (unsigned rest = op->list & ~arm_bit(ARM_PC); rest; rest &= rest - 1, offset += 4) {
        unsigned reg = (unsigned)__builtin_ctz(rest);
        if (reg == op->n)
            base_offset = offset;
        else
            arm_put_transfer(code, true, reg, op->n, offset);
    }
    if (op->list & arm_bit(op->n))
        arm_put_transfer(code, true, op->n, op->n, base_offset);
    else if (op->writes_back)
        arm_put_immediate(code, op->step > 0 ? ARM_ADD : ARM_SUB, op->n, op->n, op->access_size, false);
}

/* A list that loads the stack pointer leaves no stack to keep the target on, so that needs a dead register. */
static bool put_switch_of_stack(ArmLoan *loan, const ArmOp *op)
{
    unsigned dead = (unsigned)loan->code->free & ~loan->taken;
    arm_commit(loan);
    bool falls = op->immediate < 0;
    if (!dead || (falls && !(op->list & arm_bit(op->n)))) {
        arm_put_conditional(loan->code, op->word, ARM_ALWAYS);
        return false;
    }
    put_target(loan->code, *op, 0, highest_register(dead), ARM_NONE, 0);
    if (falls) /* the rest end a word lower */
        arm_put_immediate(loan->code, ARM_SUB, op->n, op->n, 4, false);
    arm_put_conditional(loan->code, op->word & ~arm_bit(ARM_PC), ARM_ALWAYS);
    arm_put_push(loan->code, arm_bit(highest_register(dead)));
    return true;
}

/* Registers in which to work out a word that is to be left on top of the stack. */
typedef struct {
    unsigned result, scratch;
} Workspace;

static Workspace open_slot(ArmLoan *loan, bool needs_scratch)
{
    Workspace space = {arm_borrow(loan, ARM_USABLE), ARM_NONE};
    space.scratch = needs_scratch ? arm_borrow(loan, ARM_USABLE) : ARM_NONE;
    if (loan->pushed) {
        arm_put_immediate(loan->code, ARM_SUB, ARM_SP, ARM_SP, 4, false);
        loan->state |= ARM_WAY_SLOT;
        arm_mark_step(loan);
    }
    arm_save(loan);
    return space;
}

static void close_slot(ArmLoan *loan, unsigned result)
{
    if (loan->pushed)
        arm_put_transfer(loan->code, false, result, ARM_SP, 4 * __builtin_popcount(loan->pushed));
    else
        arm_put_push(loan->code, arm_bit(result));
    arm_give_back(loan);
    loan->state |= ARM_WAY_SLOT;
    arm_mark_step(loan);
}

static void push_target(ArmLoan *loan, const ArmOp *op, uint64_t address)
{
    if (is_pop(op)) {
        put_pop_but_target(loan, op);
    } else if ((op->kind == ARM_BX || op->kind == ARM_BLX) && op->m != ARM_PC) {
        close_slot(loan, op->m);
    } else {
        loan->taken &= op->read; /* the rest of a list is loaded afterwards */
        Workspace space = open_slot(loan, op->kind == ARM_TABLE_BRANCH);
        put_target(loan->code, *op, address, space.result, space.scratch, (int32_t)arm_stack_excess(loan->state));
        if (op->writes_back || op->list)
            arm_commit(loan);
        close_slot(loan, space.result);
        if (op->list)
            put_rest_of_list(loan->code, op);
    }
}

void arm_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at)
{
    ArmOp op = arm_operation(insn, bytes);
    if (code->is_based) { /* the base has no use once control leaves */
        code->free |= arm_bit(code->base);
        code->is_based = false;
        at = with_state(at, (at.state & WAY_OPAQUE) | WAY_MIDWAY);
    }
    ArmLoan loan = arm_start_loan(code, at, op.read | op.written);
    bool is_call = insn->flow == FLOW_CALL_INDIRECT;
    bool is_quick = !lookup->keeps_flags && (op.m == ARM_IP || (code->free & arm_bit(ARM_IP))) &&
                    (op.kind == ARM_BX || op.kind == ARM_BLX) && op.m != ARM_PC;
    if (is_quick)
        arm_put_move(code, ARM_IP, op.m);
    else if (!(op.list & arm_bit(ARM_SP)))
        push_target(&loan, &op, insn->address);
    else if (!put_switch_of_stack(&loan, &op))
        return;
    if (is_call && !lookup->pushes_original) {
        arm_put_link(code, is_quick ? quick_search : search, false);
        return;
    }
    if (is_call && (op.read & arm_bit(ARM_LR)))
        arm_commit(&loan);
    if (is_call)
        put_original_link(code, insn_end(insn));
    arm_put_jump(code, is_quick ? quick_search : search);
}

void arm_put_indirect_detour(Code *code, const Lookup *lookup, Position at)
{
    (void)code;
    (void)lookup;
    (void)at;
}

void arm_put_search(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    arm_put_indirect(code, insn, bytes, &(Lookup){.keeps_flags = true}, at);
}

void arm_put_escape(Code *code, uint64_t pointer, Position at)
{
    ArmLoan loan = arm_start_loan(code, at, 0);
    unsigned result = open_slot(&loan, false).result;
    arm_put_place(code, result, (Place){PLACE_ORIGINAL, pointer}, 0);
    close_slot(&loan, result);
    arm_put_jump(code, search);
}

void arm_put_check(Code *code, RuntimeEntry check, Position at)
{
    code_mark(code, with_state(at, WAY_OPAQUE));
    arm_put_push(code, arm_bit(ARM_LR));
    code_mark(code, with_state(at, WAY_OPAQUE | ARM_WAY_SLOT));
    arm_put_link(code, (Place){PLACE_RUNTIME, check}, false);
    arm_put_pop(code, arm_bit(ARM_LR));
}
