/* Uses every cheap form everywhere. With `checks`, for programs that take no signals and call nothing unobserved, its
 * probes compare what they were told would happen with what does, and speak only if those differ. */
#include <inlay/tool.h>
#include <inttypes.h>

INLAY_SETTING bool checks;
INLAY_PER_THREAD uint64_t steps, next_pc, early_sum, late_sum, said_taken, seen_taken;
INLAY_PER_THREAD bool has_lost_track;

INLAY_PROBE(step, void) { steps++; }

INLAY_PROBE(add_early, uint64_t address, uint64_t size) { early_sum = early_sum * 3 + address + size; }

INLAY_PROBE(add_late, uint64_t address, uint64_t size) { late_sum = late_sum * 3 + address + size; }

INLAY_PROBE(predict, uint64_t is_taken, uint64_t target, uint64_t otherwise)
{
    next_pc = is_taken ? target : otherwise;
    said_taken += is_taken;
}

INLAY_PROBE(see_taken, void) { seen_taken++; }

INLAY_CONDITION(is_amiss, uint64_t pc, uint64_t executed)
{
    return checks &
           ((next_pc && pc != next_pc) | (executed != steps) | (early_sum != late_sum) | (said_taken != seen_taken));
}

INLAY_PROBE(lose_track, void) { has_lost_track = true; }

INLAY_PROBE(complain, uint64_t pc, uint64_t executed)
{
    if (has_lost_track) {
        has_lost_track = false;
        steps = executed;
        return;
    }
    inlay_print("at %#" PRIx64 " for %#" PRIx64 "; %" PRIu64 " instructions for %" PRIu64 "; sum %#" PRIx64
                " for %#" PRIx64 "; %" PRIu64 " taken for %" PRIu64 "\n",
                pc, next_pc, executed, steps, late_sum, early_sum, seen_taken, said_taken);
    checks = false;
}

INLAY_ON(thread_start, void) { inlay_keep_records(false); }

static void configure(void)
{
    checks = inlay_option_flag("checks");
    INLAY_SET(checks);
}

/* Probes cannot be inside an exclusive pair. A function that may have one is passed over. */
static bool is_passed_over(InlayFunction function)
{
    static InlayFunction latest;
    static bool has_atomic;
    if (!inlay_option_flag("pairs") || (latest.module == function.module && latest.id == function.id))
        return has_atomic;
    latest = function;
    has_atomic = false;
    for (size_t i = 0; i < inlay_block_count(function); i++)
        for (size_t j = 0; j < inlay_instruction_count(inlay_block(function, i)); j++)
            has_atomic |= inlay_class(inlay_instruction(inlay_block(function, i), j)) == INLAY_ATOMIC;
    return has_atomic;
}

static void block(InlayBlock block)
{
    if (is_passed_over(inlay_block_function(block))) {
        inlay_call(inlay_in_block(block), lose_track);
        return;
    }
    InlayInstruction first = inlay_instruction(block, 0);
    InlayValue pc = inlay_pc(first);
    inlay_call(inlay_if(inlay_before(first), is_amiss, pc, inlay_executed()), complain, pc, inlay_executed());
    inlay_count(inlay_on_arrival(block));
}

static void instruction(InlayInstruction at)
{
    if (is_passed_over(inlay_block_function(at.block)))
        return;
    inlay_call(inlay_before(at), step);
    for (size_t i = 0; i < inlay_operand_count(at); i++) {
        InlayOperand operand = inlay_operand(at, i);
        inlay_call(inlay_before(at), add_early, inlay_address_of(operand), inlay_size_of(operand));
        inlay_call(inlay_in_block(at.block), add_late, inlay_address_of(operand), inlay_size_of(operand));
        inlay_record(inlay_class(at) == INLAY_CALL ? inlay_before(at) : inlay_after(at), inlay_address_of(operand),
                     inlay_stack_pointer());
    }
    if (at.index + 1 < inlay_instruction_count(at.block))
        return;
    InlayInstruction next = {.address = at.address + at.size};
    inlay_call(inlay_before(at), predict, inlay_is_taken(at), inlay_target_of(at), inlay_pc(next));
    if (inlay_class(at) >= INLAY_JUMP && inlay_class(at) <= INLAY_RETURN)
        inlay_call(inlay_on_taken(at), see_taken);
}

static const InlayOption options[] = {
    {"checks", "no", "compare"}, {"pairs", "no", "the machine has exclusive pairs"}, {0}};

INLAY_TOOL(busy, .options = options, .counts_instructions = true, .configure = configure, .function = inlay_count_flow,
           .block = block, .instruction = instruction);
