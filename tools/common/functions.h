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

#endif
