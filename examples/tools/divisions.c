/* Adds a column of divisions to the reports: inlay run -t divisions.c -- PROGRAM */
#include <inlay/tool.h>

#include <string.h>

static void instruction(InlayInstruction at)
{
    if (strstr(inlay_opcode(at), "div"))
        inlay_count(inlay_before(at));
}

static void counted(const InlayThread *thread, InlaySiteInfo *site, uint64_t count)
{
    inlay_add(inlay_metric("divisions", INLAY_SUM), thread, site->place, count);
}

INLAY_TOOL(divisions, .instruction = instruction, .counted = counted);
