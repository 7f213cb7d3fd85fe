/* tables.c: recognise jumps through tables, and write their twins.
 *
 *     tbb [pc, i]                                          bytes or halfwords that follow the jump
 *     ldr pc, [b, i, lsl #2]                               pointers
 *     ldr t, [b, i, lsl #2]; orr t, #1; bx t               labels
 *     ldr t, [b, i, lsl #2]; add b, t; bx b                distances from the table
 *     add t, b, i, lsl #n; mov pc, t                       a row of branches, or of the steps of an unrolled loop
 *
 * A twin lies in the code, just after its jump: a TBH table, or a row of branches. */
#include "target/arm/arm.h"

typedef struct {
    Dispatch dispatch;
    bool is_table_sure; /* its address follows from the run alone */
    unsigned rotation;  /* the index is this many bits up in its register */
} Shape;

static bool is_written_between(Run run, size_t from, size_t to, unsigned reg)
{
    size_t definition = arm_definition(run, to, reg);
    return definition != run.count && definition >= from;
}

static void find_bound(Run run, size_t use, Shape *shape)
{
    Dispatch *dispatch = &shape->dispatch;
    size_t definition = arm_definition(run, use, dispatch->index);
    bool is_tested = arm_operation_in(run, run.count - 1).condition == ARM_LS;
    for (size_t i = run.count - 1; i-- && (definition == run.count || i > definition);) {
        ArmOp op = arm_operation_in(run, i);
        is_tested |= op.kind == ARM_B && op.condition == ARM_HI;
        if (is_tested && i < use && op.kind == ARM_CMP && op.n == dispatch->index && op.m == ARM_NONE) {
            dispatch->bound = (uint32_t)op.immediate + UINT64_C(1);
            return;
        }
    }
    if (definition == run.count)
        return;
    ArmOp op = arm_operation_in(run, definition);
    if (op.kind == ARM_AND && op.m == ARM_NONE && op.condition == ARM_ALWAYS && !shape->rotation) {
        dispatch->bound = (uint32_t)op.immediate + UINT64_C(1);
        dispatch->bound_is_firm = true;
    }
}

/* The instruction `use` adds its m to the table's address, which is its n. */
static void set_table(Run run, size_t use, Shape *shape)
{
    ArmOp op = arm_operation_in(run, use);
    Dispatch *dispatch = &shape->dispatch;
    ArmValue table = arm_value_before(run, use, op.n);
    size_t definition = op.n == ARM_PC ? run.count : arm_definition(run, use, op.n);
    shape->is_table_sure = table.kind != ARM_UNKNOWN;
    if (!table.kind && definition != run.count && run.insns[definition].reference_kind == REFERS_TO_ADDRESS)
        table.value = (uint32_t)insn_reference(&run.insns[definition]);
    dispatch->table = table.value;
    dispatch->base = op.n;
    dispatch->index = op.m;
    /* An ADR just before is worth leaving out too. */
    dispatch->load = dispatch->add = shape->is_table_sure && definition + 1 == use && op.n != op.m ? definition : use;
    dispatch->can_use_twin = op.m != ARM_SP && op.m != ARM_PC && (use == run.count - 1 || op.condition == ARM_ALWAYS) &&
                             !(op.written & arm_bit(ARM_SP));
    find_bound(run, use, shape);
}

static bool is_indexed_load(const ArmOp *op)
{
    return op->kind == ARM_TRANSFER && op->loads && op->access_size == 4 && op->m != ARM_NONE && op->shift == 2 &&
           op->shift_kind == ARM_LSL && !op->subtracts && !op->writes_back;
}

/* The load from a table that gives a register its value at an instruction; the run's count if there is none. */
static size_t find_load(Run run, size_t index, unsigned reg)
{
    size_t definition = arm_definition(run, index, reg);
    if (definition == run.count)
        return definition;
    ArmOp op = arm_operation_in(run, definition);
    return is_indexed_load(&op) ? definition : run.count;
}

static JumpKind classify_sum(Run run, size_t sum, bool keeps_mode, Shape *shape)
{
    ArmOp op = arm_operation_in(run, sum);
    Dispatch *dispatch = &shape->dispatch;
    for (int turn = 0; turn < 2 && !op.shift; turn++) {
        unsigned entry = turn ? op.n : op.m, base = turn ? op.m : op.n;
        size_t load = find_load(run, sum, entry);
        if (load != run.count && arm_operation_in(run, load).n == base && base != ARM_PC &&
            !is_written_between(run, load, sum, base)) {
            set_table(run, load, shape);
            dispatch->is_relative = true;
            return JUMP_BY_TABLE;
        }
    }
    unsigned least_shift = op.is_thumb ? 1 : 2;
    if (op.shift_kind != ARM_LSL || op.shift > 6 || !(keeps_mode || !op.is_thumb) ||
        !arm_value_before(run, sum, op.n).kind)
        return JUMP_COMPUTED;
    shape->rotation = op.shift < least_shift ? least_shift - op.shift : 0;
    set_table(run, sum, shape);
    dispatch->is_code = true;
    dispatch->entry_size = (uint8_t)(1U << (op.shift + shape->rotation));
    return dispatch->table % (1U << least_shift) ? JUMP_COMPUTED : JUMP_BY_TABLE;
}

/* The instruction `source` gives the target. One that has no Thumb bit of its own is a label, not a function. */
static JumpKind classify_source(Run run, size_t source, bool keeps_mode, Shape *shape)
{
    ArmOp op = arm_operation_in(run, source);
    if (source != run.count - 1 && op.condition != ARM_ALWAYS)
        return JUMP_TO_POINTER;
    if (op.kind == ARM_ORR && op.m == ARM_NONE && op.immediate == ARM_THUMB_BIT) {
        source = arm_definition(run, source, op.n);
        if (source == run.count)
            return JUMP_COMPUTED;
        op = arm_operation_in(run, source);
        keeps_mode = true;
    }
    shape->dispatch.mode = keeps_mode;
    if (is_indexed_load(&op)) {
        set_table(run, source, shape);
        return JUMP_BY_TABLE;
    }
    if (op.kind == ARM_ADD && op.m != ARM_NONE && !arm_result_of(run, source).kind)
        return classify_sum(run, source, keeps_mode, shape);
    bool is_computed = (op.kind == ARM_ADD || op.kind == ARM_SUB) && !arm_result_of(run, source).kind;
    return is_computed || keeps_mode ? JUMP_COMPUTED : JUMP_TO_POINTER;
}

static JumpKind classify(Run run, Shape *shape)
{
    size_t last = run.count - 1;
    ArmOp op = arm_operation_in(run, last);
    *shape = (Shape){.dispatch = {.entry_size = 4, .is_whole = true, .result = NO_REGISTER}};
    Dispatch *dispatch = &shape->dispatch;
    if (op.kind == ARM_TABLE_BRANCH) {
        set_table(run, last, shape);
        dispatch->entry_size = (uint8_t)op.access_size;
        dispatch->is_relative = dispatch->is_unsigned = true;
        dispatch->mode = ARM_THUMB_BIT;
        dispatch->is_whole = op.n != ARM_PC;
        dispatch->shift = 1;
        dispatch->origin = arm_pc_value(&op, run.insns[last].address);
        return JUMP_BY_TABLE;
    }
    bool keeps_mode = op.is_thumb && (op.kind == ARM_MOV || op.kind == ARM_ADD);
    bool is_plain = op.kind == ARM_BX || (op.kind == ARM_MOV && op.m != ARM_NONE && !op.shift);
    size_t source = is_plain ? arm_definition(run, last, op.m) : last;
    if (source == run.count)
        return keeps_mode ? JUMP_COMPUTED : JUMP_TO_POINTER;
    return classify_source(run, source, keeps_mode, shape);
}

/* What lies between the load and the jump runs after the checks, which change the flags. */
static bool can_check_first(Run run, size_t load)
{
    unsigned written = 0;
    if (run.count - load > 64 || (load + 1 < run.count && (run.insns[run.count - 1].traits & INSN_CONDITIONAL)))
        return false;
    for (size_t i = load; i + 1 < run.count; written |= run.insns[i++].writes)
        if (run.insns[i].reads & ~written & ARM_SET_FLAGS)
            return false;
    return true;
}

JumpKind arm_classify_jump(Run run, Dispatch *out)
{
    Shape shape;
    JumpKind kind = classify(run, &shape);
    *out = shape.dispatch;
    out->can_use_twin &= can_check_first(run, out->load);
    return kind;
}

/* A bit for each instruction from the load on, but for the jump, that still has a use. */
static uint64_t needed_instructions(const Code *code, Run run, size_t load, unsigned *written)
{
    uint64_t needed = 0, live = code->live_after;
    bool needs_flags = false;
    for (size_t i = run.count - 1; i-- > load;) {
        ArmOp op = arm_operation_in(run, i);
        bool only_computes = op.kind <= ARM_MOVT || (is_indexed_load(&op) && i <= load + 1);
        if (only_computes && !(op.written & live) && !(op.flags_written && needs_flags))
            continue;
        RegisterUse use = arm_register_use(&run.insns[i], run_bytes(run, i));
        needed |= UINT64_C(1) << (i - load);
        needs_flags |= run.insns[i].reads & ARM_SET_FLAGS;
        live = (live & ~use.written) | use.read;
        *written |= op.written;
    }
    return needed;
}

/* Gives what must follow the twin. */
static ArmLiterals put_table_check(Code *code, const TwinJump *jump, unsigned scratch)
{
    enum { MOST_BEFORE_LITERAL = 400 }; /* entries; a single load reaches over 4,000 bytes */
    ArmLiterals literals = {0};
    if (jump->count <= MOST_BEFORE_LITERAL) {
        literals = arm_put_literal_loads(code, scratch, ARM_NONE);
        arm_add_pc(code, &literals, scratch, (Place){PLACE_ORIGINAL, jump->table});
    } else {
        arm_put_place(code, scratch, (Place){PLACE_ORIGINAL, jump->table}, 0);
    }
    arm_put_data(code, ARM_CMP, 0, jump->dispatch.base, scratch, ARM_LSL, 0);
    arm_put_jump_if(code, ARM_NE, jump->otherwise);
    return literals;
}

static Place case_of(const TwinJump *jump, size_t index)
{
    return index < jump->count ? jump->cases[index] : jump->otherwise;
}

/* A case that TBH cannot reach gets a branch after the table. */
static void put_thumb_twin(Code *code, const TwinJump *jump, unsigned index, size_t size)
{
    arm_put(code, 0xe8dff010 | index, 0);
    size_t table = code->bytes.size;
    bool *is_direct = ARENA_NEW(code->arena, bool, size);
    for (size_t i = 0; i < size; i++) {
        is_direct[i] = code_is_ahead(code, case_of(jump, i), 2 * (uint32_t)(UINT16_MAX - size));
        if (is_direct[i])
            code_put_field(code, case_of(jump, i), ARM_FIELD_CASE, 0);
        put_uint(&code->bytes, 2 * i, 2);
    }
    for (size_t i = 0; i < size; i++) {
        if (is_direct[i])
            continue;
        store_uint(code->bytes.data + table + 2 * i, (code->bytes.size - table) / 2, 2);
        arm_put_with_field(code, case_of(jump, i), ARM_FIELD_WIDE, 0xf0009000);
    }
}

static void put_a32_twin(Code *code, const TwinJump *jump, unsigned index, size_t size)
{
    arm_put_data(code, ARM_ADD, ARM_PC, ARM_PC, index, ARM_LSL, 2);
    arm_put_padding(code, 4);
    for (size_t i = 0; i < size; i++)
        arm_put_jump(code, case_of(jump, i));
}

void arm_put_twin_jump(Code *code, const TwinJump *whole, Position at)
{
    enum { LONGEST_UNCHECKED = 256 };
    TwinJump taken = *whole, *jump = &taken;
    unsigned condition = arm_operation_in(jump->run, jump->run.count - 1).condition;
    if (condition != ARM_ALWAYS) {
        arm_put_jump_if(code, condition ^ 1, jump->cases[--jump->count]);
        code_mark(code, at = with_state(at, WAY_OPAQUE));
    }
    Shape shape;
    Run run = jump->run;
    classify(run, &shape);
    const Dispatch *dispatch = &shape.dispatch;
    unsigned scratch = code->free ? highest_register(code->free) : ARM_NONE, index = dispatch->index, written = 0;
    uint64_t needed = needed_instructions(code, run, dispatch->load, &written);
    ArmLiterals literals = shape.is_table_sure ? (ArmLiterals){0} : put_table_check(code, jump, scratch);
    if (shape.rotation || (written & arm_bit(index))) {
        arm_put_data(code, ARM_MOV, scratch, 0, index, ARM_ROR, shape.rotation);
        index = scratch;
        code->free &= ~(uint64_t)arm_bit(scratch);
    }
    size_t size = dispatch->bound;
    if (!dispatch->bound_is_firm || size > LONGEST_UNCHECKED) {
        for (size = jump->count; !arm_is_immediate((uint32_t)size);)
            size++;
        arm_put_immediate(code, ARM_CMP, 0, index, (uint32_t)size, true);
        arm_put_jump_if(code, ARM_CS, jump->otherwise);
    }
    for (size_t i = dispatch->load; needed; i++, needed >>= 1) {
        at = with_state(at, WAY_OPAQUE);
        code_mark(code, at);
        if (needed & 1)
            arm_put_copy(code, &run.insns[i], run_bytes(run, i), at);
    }
    code_mark(code, at);
    (code->mode ? put_thumb_twin : put_a32_twin)(code, jump, index, size);
    arm_put_literals(code, &literals);
}
