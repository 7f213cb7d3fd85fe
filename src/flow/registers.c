/* registers.c: which general registers are live at each block, over the whole module.
 *
 * This is for machines that cannot count without a register to spare. The calling convention says which registers no
 * call passes or keeps. But a compiler keeps values in them across a function that it knows leaves them alone, and
 * assembly does as it likes, so the convention is trusted only where the other side cannot be seen.
 *
 * There are two rounds. The first finds what each block needs for itself and its callees. The second adds what its
 * function owes to its callers, which must not spread back to the function's other callers. */
#include "flow/discovery.h"

/* Stands among the registers for the fact that the function can return from here. */
#define CAN_RETURN (UINT64_C(1) << 63)
#define EVERYTHING UINT64_MAX

typedef struct {
    uint64_t written, exposed; /* by any of its blocks; `exposed` are read before the block writes them */
    uint64_t owed;
    uint64_t at_labels; /* live at the blocks whose addresses are taken */
    bool sets_global_pointer;
} Function;

typedef struct {
    Flow *flow;
    const Summary *summaries;
    const Convention *convention;
    RegisterUse *uses;   /* of each block as a whole */
    Function *functions; /* for each region */
    uint64_t *needs;     /* from the first round, at each block's start */
    uint64_t *live;      /* the same, for the round in hand */
    uint64_t *killed;    /* by each block, whatever its conditions */
    uint64_t *passing;   /* from each block's start, those that may come to a return unchanged; or NULL */
    uint64_t owed_if_pointed_to, needed_if_pointed_to;
    bool is_second_round, changed;
} Registers;

static void include(Registers *registers, uint64_t *set, uint64_t more)
{
    registers->changed |= (more & ~*set) != 0;
    *set |= more;
}

static Function *function_of(const Registers *registers, uint32_t block)
{
    return &registers->functions[registers->flow->blocks.items[block].region];
}

static void add_debt(Registers *registers, uint64_t *owed, uint64_t more)
{
    if (registers->is_second_round)
        include(registers, owed, more & registers->convention->scratch);
}

/* A guess that errs on the safe side is made only in the second round, so that it stays within its function. */
static uint64_t at_worst(const Registers *registers, uint64_t set)
{
    return registers->is_second_round ? set : 0;
}

static uint64_t live_on_leaving(const Registers *registers, uint32_t id)
{
    return ~registers->convention->scratch | function_of(registers, id)->owed;
}

static uint64_t live_after_jump(Registers *registers, uint32_t from, uint32_t to)
{
    if (to == NO_BLOCK)
        return live_on_leaving(registers, from) | at_worst(registers, EVERYTHING);
    add_debt(registers, &function_of(registers, to)->owed, function_of(registers, from)->owed);
    return registers->live[to];
}

/* Code without unwinding tables may have conventions of its own, even through pointers. Code that sets the global
 * pointer shows that it knows the usual ones. */
static bool is_conventional(const Registers *registers, uint32_t id)
{
    const Flow *flow = registers->flow;
    return (flow->regions.items[flow->blocks.items[id].region].traits & REGION_HAS_FRAME) || flow->target->mixes_data ||
           function_of(registers, id)->sets_global_pointer;
}

static bool has_own_convention_for_pointers(const Registers *registers, uint32_t id)
{
    return !is_conventional(registers, id) && !flow_is_in_plt(registers->flow, block_address(registers->flow, id));
}

/* What a function that is reached through a pointer may need, and is then owed. */
static uint64_t follow_pointer(Registers *registers, uint32_t id, uint64_t after)
{
    if (is_conventional(registers, id))
        return 0;
    if ((after & ~registers->owed_if_pointed_to) && has_own_convention_for_pointers(registers, id))
        add_debt(registers, &registers->owed_if_pointed_to, after);
    return registers->needed_if_pointed_to;
}

/* Code that cannot be seen may read a register that was just set, other than the one that led to it. */
static uint64_t just_set(const Registers *registers, uint32_t id)
{
    Run run = block_run(registers->flow, &registers->flow->blocks.items[id]);
    size_t last = run.count - 1;
    return registers->uses[id].written &
           ~registers->flow->target->register_use(&run.insns[last], run_bytes(run, last)).read;
}

/* What the callee may have put there is not needed from further back. */
static uint64_t replaced_by_call(const Registers *registers, uint32_t id)
{
    uint32_t callee = registers->flow->blocks.items[id].taken;
    if (!is_conventional(registers, id))
        return 0;
    uint64_t passing = callee != NO_BLOCK && registers->passing ? registers->passing[callee] : 0;
    uint64_t written = callee == NO_BLOCK ? registers->convention->transient : function_of(registers, callee)->written;
    return (registers->convention->results | (registers->is_second_round ? 0 : written)) & ~passing;
}

static uint64_t live_after_call(Registers *registers, uint32_t id)
{
    const Block *block = &registers->flow->blocks.items[id];
    uint64_t passed = ~registers->convention->scratch & ~CAN_RETURN;
    if (block_last(registers->flow, block)->traits & INSN_CALLS_HELPER)
        return passed | (block->taken == NO_BLOCK ? 0 : registers->needs[block->taken]) |
               (block->next == NO_BLOCK ? 0 : registers->live[block->next]);
    uint64_t callee = block->taken == NO_BLOCK ? just_set(registers, id) | registers->convention->arguments | CAN_RETURN
                                               : registers->needs[block->taken];
    if (block->taken == NO_BLOCK)
        callee |= follow_pointer(
            registers, id,
            block->next == NO_BLOCK ? 0 : registers->needs[block->next] | function_of(registers, id)->owed);
    if (block->next == NO_BLOCK || !(callee & CAN_RETURN))
        return passed | (callee & ~CAN_RETURN);
    uint64_t after = registers->live[block->next] & ~replaced_by_call(registers, id);
    if (block->taken == NO_BLOCK)
        add_debt(registers, &registers->owed_if_pointed_to,
                 registers->uses[block->next].read & ~registers->convention->transient);
    else
        add_debt(registers, &function_of(registers, block->taken)->owed,
                 after & (registers->needs[block->next] | function_of(registers, id)->owed));
    return passed | (callee & ~CAN_RETURN) | after;
}

static bool ends_frame(const Flow *flow, const Block *block)
{
    for (const Insn *insn = block_insns(flow, block), *end = insn + block->count; insn < end; insn++)
        if ((insn->writes & flow->target->link) && insn->stack_growth < 0)
            return true;
    return false;
}

static uint64_t live_after_indirect_jump(Registers *registers, uint32_t id)
{
    const Flow *flow = registers->flow;
    const Block *block = &flow->blocks.items[id];
    const Insn *last = block_last(flow, block);
    const JumpTable *table = flow_table_of(flow, last);
    uint64_t live = 0;
    if (table && table->is_constant) {
        VEC_EACH (target, table->targets)
            live |= live_after_jump(registers, id, flow_block_at(flow, *target));
        return live;
    }
    live = live_on_leaving(registers, id) | just_set(registers, id) | registers->convention->arguments;
    if (last->writes & flow->target->link) /* the way to the lazy binder */
        return EVERYTHING;
    if (registers->summaries[id].is_slot_branch)
        return never_returns(flow_slot_of(flow, last)->name) ? live & ~CAN_RETURN : live;
    if (flow->target->mixes_data && !ends_frame(flow, block)) { /* where its function ends is only a guess */
        add_debt(registers, &registers->owed_if_pointed_to, function_of(registers, id)->owed); /* it may be a veneer */
        return live | at_worst(registers, EVERYTHING);
    }
    const Function *function = function_of(registers, id);
    return live | function->at_labels | follow_pointer(registers, id, function->owed) |
           at_worst(registers, table || (block->traits & BLOCK_COMPUTED_JUMP) ? function->exposed : 0);
}

static uint64_t live_after_return(const Registers *registers, uint32_t id)
{
    const Flow *flow = registers->flow;
    const Block *block = &flow->blocks.items[id];
    bool is_odd = (block_last(flow, block)->writes & flow->target->link) ||
                  (flow->regions.items[block->region].traits & REGION_RETURNS_ODDLY);
    return live_on_leaving(registers, id) | registers->convention->results |
           at_worst(registers, is_odd ? ~(UINT64_C(1) << registers->convention->veneer) : 0);
}

static uint64_t live_at_end(Registers *registers, uint32_t id)
{
    const Block *block = &registers->flow->blocks.items[id];
    switch ((FlowKind)registers->summaries[id].flow) {
    case FLOW_ON:
    case FLOW_SYSTEM:
        return live_after_jump(registers, id, block->next);
    case FLOW_JUMP:
        return live_after_jump(registers, id, block->taken);
    case FLOW_BRANCH:
        return live_after_jump(registers, id, block->taken) | live_after_jump(registers, id, block->next);
    case FLOW_CALL:
    case FLOW_CALL_INDIRECT:
        return live_after_call(registers, id);
    case FLOW_JUMP_INDIRECT:
        return live_after_indirect_jump(registers, id);
    case FLOW_RETURN:
        return live_after_return(registers, id);
    default: /* a handler may look at them */
        return at_worst(registers, ~registers->convention->transient) & ~CAN_RETURN;
    }
}

static void summarise(Registers *registers, uint32_t id)
{
    const Flow *flow = registers->flow;
    Run run = block_run(flow, &flow->blocks.items[id]);
    RegisterUse *whole = &registers->uses[id];
    for (size_t i = run.count; i--;) {
        RegisterUse use = flow->target->register_use(&run.insns[i], run_bytes(run, i));
        uint64_t killed = use.written & ~(uint64_t)use.sometimes_written;
        whole->read = (use.read & ~(uint64_t)use.sometimes_written) | (whole->read & ~killed);
        registers->killed[id] |= killed;
        whole->written_if[0] |= use.written_if[0];
        whole->written_if[1] |= use.written_if[1];
        whole->written |= use.written;
        function_of(registers, id)->sets_global_pointer |= run.insns[i].traits & INSN_SETS_GLOBAL;
    }
    function_of(registers, id)->written |= whole->written;
    function_of(registers, id)->exposed |= whole->read;
}

/* Compilers write a register under a condition, and branch on the same to where it is used. */
static uint64_t passed_through(Registers *registers, uint32_t id)
{
    const Block *block = &registers->flow->blocks.items[id];
    const uint16_t *written_if = registers->uses[id].written_if;
    if (registers->summaries[id].flow != FLOW_BRANCH || !(written_if[0] | written_if[1]))
        return registers->flow->live_registers[id].out;
    return (live_after_jump(registers, id, block->next) & ~(uint64_t)written_if[0]) |
           (live_after_jump(registers, id, block->taken) & ~(uint64_t)written_if[1]);
}

/* Where there are no unwinding tables, a label may seem to be in another function than the jump to it. The way to the
 * lazy binder is reached only from stubs. */
static void note_pointer(Registers *registers, uint32_t id)
{
    const Flow *flow = registers->flow;
    uint64_t address = block_address(flow, id), needs = registers->needs[id] & registers->convention->scratch;
    if (!(flow->blocks.items[id].traits & BLOCK_ENTRY) || !(flow_marks(flow, address) & MARK_TAKEN))
        return;
    Function *function = function_of(registers, id);
    if (!registers->summaries[id].is_pointed_to)
        include(registers, &function->at_labels, registers->live[id]);
    if (registers->summaries[id].is_pointed_to || !is_conventional(registers, id))
        add_debt(registers, &function->owed, registers->owed_if_pointed_to);
    if (needs && has_own_convention_for_pointers(registers, id))
        include(registers, &registers->needed_if_pointed_to, needs);
}

static uint64_t passing_at(const Registers *registers, uint32_t id, uint64_t otherwise)
{
    return id == NO_BLOCK ? otherwise : registers->passing[id];
}

/* Where compiled code cannot be told from assembly, a caller may count on a register that only some paths change. */
static void find_passing(Registers *registers)
{
    const Flow *flow = registers->flow;
    do {
        registers->changed = false;
        for (uint32_t id = (uint32_t)flow->blocks.count; id--;) {
            const Block *block = &flow->blocks.items[id];
            FlowKind kind = registers->summaries[id].flow;
            uint64_t next = passing_at(registers, block->next, 0),
                     taken = passing_at(registers, block->taken, ~registers->convention->transient);
            uint64_t out = flow_is_call(kind) ? next & (registers->summaries[id].is_conditional ? EVERYTHING : taken)
                           : kind == FLOW_JUMP || kind == FLOW_BRANCH          ? next | taken
                           : kind == FLOW_RETURN || kind == FLOW_JUMP_INDIRECT ? EVERYTHING
                                                                               : next;
            include(registers, &registers->passing[id], (out & ~registers->killed[id]) | CAN_RETURN);
        }
    } while (registers->changed);
}

static void settle(Registers *registers)
{
    Flow *flow = registers->flow;
    do {
        registers->changed = false;
        for (uint32_t id = (uint32_t)flow->blocks.count; id--;) {
            const RegisterUse *use = &registers->uses[id];
            flow->live_registers[id].out = live_at_end(registers, id);
            if (registers->summaries[id].is_conditional)
                flow->live_registers[id].out |= live_after_jump(registers, id, flow->blocks.items[id].next);
            include(registers, &registers->live[id],
                    use->read | (passed_through(registers, id) & ~registers->killed[id]));
            note_pointer(registers, id);
        }
    } while (registers->changed);
}

static uint64_t owed_from_start(const Registers *registers, const Region *region)
{
    const Convention *convention = registers->convention;
    const Symbol *symbol = convention->arguments ? image_symbol_at(registers->flow->image, region->address) : NULL;
    if (symbol && symbol->is_exported && keeps_registers(symbol->name))
        return convention->scratch;
    return registers->needs[region->first_block] & convention->scratch & ~convention->arguments;
}

void analyse_registers(Flow *flow, const Summary *summaries)
{
    Arena scratch = {0};
    size_t count = flow->blocks.count;
    Registers registers = {flow,
                           summaries,
                           flow->target->convention,
                           ARENA_NEW(&scratch, RegisterUse, count),
                           ARENA_NEW(&scratch, Function, flow->regions.count),
                           .needs = ARENA_NEW(&scratch, uint64_t, count),
                           .killed = ARENA_NEW(&scratch, uint64_t, count)};
    for (uint32_t id = 0; id < count; id++)
        summarise(&registers, id);
    if (flow->target->mixes_data) {
        registers.passing = ARENA_NEW(&scratch, uint64_t, count);
        find_passing(&registers);
    }
    registers.live = registers.needs;
    settle(&registers);

    /* A function that reads a register at once may be saving it. The loader's resolvers of per-thread variables are
     * called from other modules, and change no scratch register. */
    for (size_t id = 0; id < flow->regions.count; id++)
        registers.functions[id].owed = owed_from_start(&registers, &flow->regions.items[id]);
    registers.owed_if_pointed_to = image_exports(flow->image, "__tls_get_addr") ? registers.convention->scratch : 0;
    registers.live = arena_copy(&scratch, registers.needs, count * sizeof *registers.needs);
    registers.is_second_round = true;
    settle(&registers);

    /* A caller that cannot be seen may still rely on a function that never changes a register. */
    for (uint32_t id = 0; id < count; id++) {
        uint64_t kept = ~(function_of(&registers, id)->written | registers.convention->transient);
        flow->live_registers[id] = (LiveRegisters){registers.live[id] | kept, flow->live_registers[id].out | kept,
                                                   registers.needs[id] & CAN_RETURN};
    }
    arena_free(&scratch);
}
