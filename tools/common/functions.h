/* functions.h: small questions about functions and blocks, for a tool's first part. */
#ifndef INLAY_TOOLS_FUNCTIONS_H
#define INLAY_TOOLS_FUNCTIONS_H

#include <inlay/tool.h>
#include <string.h>

/* The names end with NULL. */
static inline bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

static inline bool is_named_stub(InlayFunction function)
{
    const char *suffix = strrchr(inlay_function_name(function), '@');
    return suffix && strcmp(suffix, "@plt") == 0;
}

static inline InlayInstruction last_instruction(InlayBlock block)
{
    return inlay_instruction(block, inlay_instruction_count(block) - 1);
}

/* The function that a call or jump leads to, in this module or another, or "". */
static inline const char *callee_name(InlayInstruction transfer)
{
    InlayBlock target;
    if (*inlay_import_name(transfer) || !inlay_branch_target(transfer) ||
        !inlay_block_at(transfer.block.module, inlay_branch_target(transfer), &target))
        return inlay_import_name(transfer);
    InlayFunction callee = inlay_block_function(target);
    return callee.id == inlay_block_function(transfer.block).id ? "" : inlay_function_name(callee);
}

/* Arguments are counted from 1 here, and 0 stands for none. */
static inline InlayValue argument_or(unsigned number, uint64_t otherwise)
{
    return number ? inlay_argument(number - 1) : inlay_constant(otherwise);
}

#endif
