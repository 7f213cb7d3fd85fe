/* Takes the address of each operand before its instruction, and again at the block's end, when the registers may have
 * changed and interrupts may have come. Prints how many of the two differ. */
#include <inlay/tool.h>

enum { MOST_NESTED = 8 };

INLAY_PER_THREAD uint64_t sums[MOST_NESTED], depth, compared, different;

INLAY_ON(signal, __attribute__((unused)) int number, __attribute__((unused)) uint64_t pc) { depth++; }
INLAY_ON(signal_return, __attribute__((unused)) uint64_t pc) { depth--; }

INLAY_PROBE(early, uint64_t address) { sums[depth % MOST_NESTED] += address; }
INLAY_PROBE(late, uint64_t address) { sums[depth % MOST_NESTED] -= address; }

INLAY_PROBE(compare, void)
{
    compared++;
    different += sums[depth % MOST_NESTED] != 0;
    sums[depth % MOST_NESTED] = 0;
}

INLAY_ON(program_end, void) { inlay_print("%u compared, %u different\n", (unsigned)compared, (unsigned)different); }

static void block(InlayBlock block)
{
    InlayPoint end = inlay_before(inlay_instruction(block, inlay_instruction_count(block) - 1));
    bool has_operands = false;
    for (size_t i = 0; i + 1 < inlay_instruction_count(block); i++) {
        InlayInstruction at = inlay_instruction(block, i);
        for (size_t k = 0; k < inlay_operand_count(at); k++) {
            inlay_call(inlay_before(at), early, inlay_address_of(inlay_operand(at, k)));
            inlay_call(end, late, inlay_address_of(inlay_operand(at, k)));
            has_operands = true;
        }
    }
    if (has_operands)
        inlay_call(end, compare);
}

INLAY_TOOL(late_values, .block = block);
