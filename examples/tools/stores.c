/* Prints the address of every store: inlay run -t stores.c -- PROGRAM */
#include <inlay/tool.h>

static void instruction(InlayInstruction at)
{
    for (size_t i = 0; i < inlay_operand_count(at); i++)
        if (inlay_operand(at, i).writes)
            inlay_record(inlay_before(at), inlay_address_of(inlay_operand(at, i)));
}

static void record(InlayRecord store) { printf("%#lx\n", store.values[0]); }

INLAY_TOOL(stores, .instruction = instruction, .record = record);
