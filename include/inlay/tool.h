/* inlay/tool.h: the interface that Inlay's tools are written to.
 *
 * A tool says where to observe a program. Its `instrument` function runs inside `inlay`, once for each executable or
 * library, and walks that module's functions, blocks and instructions. Inlay then builds the copy of the code that
 * does the observing. Every address here is an original one, as in the module's file.
 *
 *     static void instrument(InlayModule *module)
 *     {
 *         for (size_t i = 0; i < inlay_function_count(module); i++)
 *             inlay_count_flow(inlay_function(module, i));
 *     }
 *
 *     INLAY_TOOL(count, .summary = "count everything", .instrument = instrument);
 *
 * Handles are small values, valid until `instrument` returns. An index must be below the matching count. */
#ifndef INLAY_TOOL_H
#define INLAY_TOOL_H

#include <stddef.h>
#include <stdint.h>

typedef struct InlayModule InlayModule;

/* A function, or a part of one that the compiler moved elsewhere. Bytes that only look like code can be one too. */
typedef struct {
    InlayModule *module;
    uint32_t id;
} InlayFunction;

/* Instructions that run one after another. A call or a system call ends a block. */
typedef struct {
    InlayModule *module;
    uint32_t id;
} InlayBlock;

typedef struct {
    uint64_t address;
    size_t size; /* in bytes */
} InlayInstruction;

typedef struct {
    const char *name;
    const char *summary;
    void (*instrument)(InlayModule *module);
} InlayTool;

/* Defines the tool with the name `identifier`. The other arguments are members of InlayTool. */
#define INLAY_TOOL(identifier, ...) const InlayTool inlay_tool_##identifier = {.name = #identifier, __VA_ARGS__}

const char *inlay_module_path(const InlayModule *module);

/* A module's functions, by rising address. */
size_t inlay_function_count(const InlayModule *module);
InlayFunction inlay_function(InlayModule *module, size_t index);
uint64_t inlay_function_address(InlayFunction function);
/* As in the symbol table, or "" if it has none. */
const char *inlay_function_name(InlayFunction function);

/* A function's blocks, by rising address. */
size_t inlay_block_count(InlayFunction function);
InlayBlock inlay_block(InlayFunction function, size_t index);

size_t inlay_instruction_count(InlayBlock block);
InlayInstruction inlay_instruction(InlayBlock block, size_t index);

/* Asks for the exact count, in each thread, of the function's entries and of all its edges, blocks and instructions.
 * Inlay places as few counters as determine them all, and `inlay report` works out the rest. */
void inlay_count_flow(InlayFunction function);

#endif
