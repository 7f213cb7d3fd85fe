/* inlay/code.h: walk a module's code and ask about it. Include <inlay/tool.h> rather than this.
 *
 * These functions are for a tool's first part, which says where to observe. Every address is an original one, as in
 * the module's file. Handles are small values, valid while the module is being instrumented, and so are the strings.
 * An index must be below the matching count. */
#ifndef INLAY_CODE_H
#define INLAY_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An executable, a library, or a piece of generated code. */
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
    InlayBlock block;
    size_t index; /* in the block */
} InlayInstruction;

const char *inlay_module_path(const InlayModule *module);
/* "x86-64", "AArch64" and so on. */
const char *inlay_module_target(const InlayModule *module);
bool inlay_module_is_program(const InlayModule *module);
/* Generated code has no file: its path is "[generated]", and its addresses are those in the process. */
bool inlay_module_is_generated(const InlayModule *module);
/* Whether all the other code in the process gets the tool's probes too: under `inlay run`, with nothing left out. */
bool inlay_module_sees_all(const InlayModule *module);

/* A module's functions, by rising address. */
size_t inlay_function_count(const InlayModule *module);
InlayFunction inlay_function(InlayModule *module, size_t index);
uint64_t inlay_function_address(InlayFunction function);
/* As in the symbol table, or "" if it has none. A stub that leads to another module's NAME is "NAME@plt". */
const char *inlay_function_name(InlayFunction function);
/* Whether the glob matches any of its symbols, as they stand or demangled. */
bool inlay_function_matches(InlayFunction function, const char *glob);
/* Whether it is only a piece of another function, such as a cold part, which that one jumps to. */
bool inlay_function_is_part(InlayFunction function);
/* Whether it is in the linker's table of stubs, the PLT. */
bool inlay_function_is_in_plt(InlayFunction function);
/* Whether it looks like a compiler's work: it has unwinding rules, keeps to one stack, and returns where it was told
 * to. */
bool inlay_function_returns_plainly(InlayFunction function);

/* A function's blocks, by rising address. */
size_t inlay_block_count(InlayFunction function);
InlayBlock inlay_block(InlayFunction function, size_t index);
InlayFunction inlay_block_function(InlayBlock block);
/* False if no block starts at the address. */
bool inlay_block_at(InlayModule *module, uint64_t address, InlayBlock *block);

/* The ways in which control can reach a block from outside its function. */
enum {
    INLAY_BY_CALL = 1,      /* it starts the function, or is called as if it did */
    INLAY_BY_RETURN = 2,    /* it follows a call; longjmp and a switch of coroutines arrive so too */
    INLAY_BY_EXCEPTION = 4, /* it is a landing pad */
    INLAY_BY_JUMP = 8,      /* from another part of the function, or through a pointer */
};
unsigned inlay_block_arrivals(InlayBlock block);

size_t inlay_instruction_count(InlayBlock block);
InlayInstruction inlay_instruction(InlayBlock block, size_t index);

/* A function's loops, each before those that it contains. */
typedef struct {
    InlayBlock head; /* each pass starts here */
    uint32_t depth;  /* 1 for an outermost loop */
    uint32_t id;
} InlayLoop;

size_t inlay_loop_count(InlayFunction function);
InlayLoop inlay_loop(InlayFunction function, size_t index);
bool inlay_loop_contains(InlayLoop loop, InlayBlock block);

/* What an instruction is mainly for. */
typedef enum {
    INLAY_OTHER,
    INLAY_NO_OP,
    INLAY_MOVE, /* copies, loads, stores, pushes, pops and shuffles */
    INLAY_INTEGER,
    INLAY_FLOAT,
    INLAY_STRING, /* works through a run of memory */
    INLAY_ATOMIC,
    INLAY_JUMP,
    INLAY_BRANCH, /* a jump with a condition */
    INLAY_CALL,
    INLAY_RETURN,
    INLAY_SYSTEM_CALL,
} InlayClass;

InlayClass inlay_class(InlayInstruction instruction);
/* Of its widest vector, in bits; 0 if it works on single values. */
unsigned inlay_vector_width(InlayInstruction instruction);
/* Floating-point operations in one run of it, over all lanes; a fused multiply-add is two. */
unsigned inlay_flops(InlayInstruction instruction);
const char *inlay_opcode(InlayInstruction instruction);
const char *inlay_disassembly(InlayInstruction instruction);
/* Where a jump, branch or call leads; 0 if that is known only when it runs. */
uint64_t inlay_branch_target(InlayInstruction instruction);
/* Whether a call leaves the usual link register alone, as Alpha's for a division does. Its function may have no frame.
 */
bool inlay_calls_helper(InlayInstruction instruction);
/* The other module's function that a call or jump leads to by way of the loader's tables, or "". */
const char *inlay_import_name(InlayInstruction instruction);
/* Whether a direct call or jump leads by way of a stub to one of this module's ifuncs, as glibc's of memcpy do. If so,
 * `resolver` gets the function that chooses among its versions, which has the ifunc's symbols. */
bool inlay_calls_ifunc(InlayInstruction instruction, InlayFunction *resolver);

typedef struct {
    const char *file; /* "" if the module has no line for the instruction */
    uint32_t line;
} InlayLine;

InlayLine inlay_source_line(InlayInstruction instruction);

/* Memory that an instruction reads or writes, the stack included. A gather or scatter has one for each element. */
typedef struct {
    InlayInstruction instruction;
    size_t index;
    uint32_t size; /* in bytes; if `varies`, of one element */
    bool reads, writes;
    bool varies; /* it is repeated, masked or the like, so only inlay_size_of tells its size, which can be 0 */
} InlayOperand;

size_t inlay_operand_count(InlayInstruction instruction);
InlayOperand inlay_operand(InlayInstruction instruction, size_t index);

/* The counts in an earlier profile. Open it in `configure`; NULL means that the tool has failed, with the reason. */
typedef struct InlayProfile InlayProfile;

const InlayProfile *inlay_open_profile(const char *path);
/* How often the block ran there; 0 if the profile does not have this very file. */
uint64_t inlay_earlier_count(const InlayProfile *profile, InlayBlock block);
/* The greatest count such that the blocks that ran at least so often make up this share, up to 1, of the run. */
uint64_t inlay_hot_count(const InlayProfile *profile, double share);

#endif
