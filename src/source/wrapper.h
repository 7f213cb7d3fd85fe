/* wrapper.h: `inlay cc`. The user's command is split into steps, and each C source is instrumented on its way:
 *
 *     preprocess (the compiler) -> parse (libclang) -> edit -> compile (the compiler) -> add the runtime
 *
 * Messages and dependency files come from the compiler's own pass over the original, so they are as ever. */
#ifndef INLAY_SOURCE_WRAPPER_H
#define INLAY_SOURCE_WRAPPER_H

#include "source/unit.h"
#include "source/workshop.h"

typedef struct {
    UnitOptions unit;
    const char *emit_folder; /* or NULL to compile */
    /* Hears of each function that is left as it was. It can be NULL. */
    void (*on_obstacle)(const char *file, uint32_t line, const char *function, const char *obstacle);
} WrapperOptions;

/* These give the compiler's wait status, or OWN_FAILURE. The workshop is open. */
int wrap_command(Workshop *shop, const WrapperOptions *options);
/* emit.c. The command may have no words at all, if a port is chosen. */
int emit_sources(Workshop *shop, const WrapperOptions *options);

/* The steps. */

typedef struct {
    const Argument *source;
    Compiler compiler;
    SourceCode code;
    Syntax syntax;
} SourceJob;

/* preprocess.c. Fills in `compiler` and `code`. With no source, it only asks the compiler what it is. */
int preprocess(Workshop *shop, const WrapperOptions *options, SourceJob *job, Messages messages);
void report_obstacles(const WrapperOptions *options, const SourceJob *job);

/* compile.c */
int compile_source(Workshop *shop, const WrapperOptions *options, const Argument *source, const char *output);

/* runtime_object.c. Makes the object carry the runtime, so that any command can link it. */
int add_runtime_to_object(Workshop *shop, const Compiler *compiler, const char *object);
/* An archive, so that a program with no instrumented code gets nothing. */
int make_runtime_archive(Workshop *shop, const Compiler *compiler, const char **path);

#endif
