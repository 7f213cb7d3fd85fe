/* code_knowledge.h: what the functions of inlay/code.h have worked out about a module.
 *
 * Each part is NULL until a tool asks for it, so a tool pays only for what it uses. */
#ifndef INLAY_TOOL_CODE_KNOWLEDGE_H
#define INLAY_TOOL_CODE_KNOWLEDGE_H

#include "flow/names.h"
#include "image/lines.h"
#include "tool/module.h"

typedef struct Knowledge {
    NameList *names;                /* for each region */
    struct Ways *ways;              /* code_arrivals.c */
    struct RegionLoops *loops;      /* code_loops.c */
    struct Described *descriptions; /* code_instructions.c */
    LineTable *lines;
    uint64_t content_hash; /* or 0 */
} Knowledge;

static inline Knowledge *knowledge_of(InlayModule *module)
{
    if (!module->knowledge)
        module->knowledge = ARENA_NEW(module->arena, Knowledge, 1);
    return module->knowledge;
}

/* code_loops.c. For a block that ends with a call. */
bool call_may_return(InlayModule *module, const Block *block);

#endif
