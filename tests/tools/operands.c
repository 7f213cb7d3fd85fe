/* Prints what the functions named touch_* read and write in one page, in the order of the code. */
#include <inlay/tool.h>

enum { AREA = 0x10000000, AREA_SIZE = 4096 };

INLAY_CONDITION(is_in_area, uint64_t address, uint64_t size) { return address - AREA < AREA_SIZE && size; }

INLAY_PROBE(show, uint64_t address, uint64_t size, uint64_t reads, uint64_t writes)
{
    inlay_print("%s%s %lx %lu\n", reads ? "r" : "", writes ? "w" : "", address - AREA, size);
}

static void instruction(InlayInstruction at)
{
    if (!inlay_function_matches(inlay_block_function(at.block), "touch_*"))
        return;
    for (size_t i = 0; i < inlay_operand_count(at); i++) {
        InlayOperand operand = inlay_operand(at, i);
        InlayValue address = inlay_address_of(operand), size = inlay_size_of(operand);
        InlayPoint point = inlay_option_flag("anywhere") ? inlay_in_block(at.block) : inlay_before(at);
        inlay_call(inlay_if(point, is_in_area, address, size), show, address, size, inlay_constant(operand.reads),
                   inlay_constant(operand.writes));
    }
}

static const InlayOption options[] = {{"anywhere", "no", "let Inlay choose the place in the block"}, {0}};

INLAY_TOOL(operands, .options = options, .instruction = instruction);
