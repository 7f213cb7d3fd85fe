/* compile.h: compile a user's tool with the system's compilers, for `inlay` and for the program. */
#ifndef INLAY_TOOL_COMPILE_H
#define INLAY_TOOL_COMPILE_H

#include "base/error.h"
#include "target/target.h"

/* A file that the compiler read. */
typedef struct {
    const char *path; /* absolute */
    uint64_t hash;
    bool is_own; /* it belongs to the tool, rather than to the system */
} SourceFile;

typedef struct {
    Slice library; /* a shared object with the where and results parts */
    Slice probes;  /* an ELF file for probe_image_read */
    bool uses_vectors;
    const char *warnings;
    VEC(SourceFile) sources;
    bool is_settled; /* `sources` are just what the compiler saw: none changed while it ran */
} CompiledTool;

bool compile_tool(Arena *arena, const Target *target, const char *file, CompiledTool *out, Error *err);

/* Links are not followed, since they can be pointed elsewhere later. */
const char *absolute_path(Arena *arena, const char *path);
/* Of a file's contents; 0 if it cannot be read. */
uint64_t hash_of_file(const char *path);

/* refusal.c. If the linker's `log` says that the probes use what the program cannot give them, says what to use
 * instead, and gives false. */
bool check_probes_needs(Arena *arena, const char *file, const char *log, Error *err);

/* sharing.c. `object` is the whole tool, compiled with a section for each function and variable. */
bool check_sharing(Arena *arena, const char *file, Slice object, Error *err);

#endif
