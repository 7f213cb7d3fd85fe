/* compiler.h: what the user's compiler is and what it compiles for, as its own preprocessor tells.
 *
 * A small header is included ahead of the source, and leaves a line of words in the output. So no option of the
 * compiler's needs to be understood, and asking costs no extra process. */
#ifndef INLAY_SOURCE_COMPILER_H
#define INLAY_SOURCE_COMPILER_H

#include "base/bytes.h"

typedef VEC(const char *) Words;

static inline void add_words(Arena *arena, Words *words, const char *const *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, *words, more[i]);
}

#define ADD_WORDS(arena, words, ...)                                                                                   \
    add_words(arena, words, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

/* Whether the word matches one of the shell patterns, which end with NULL. */
bool matches_any(const char *word, const char *const *patterns);

/* Where the program runs. Each has a port of the runtime (runtime/source/port.h). The last is the runtime of
 * `-t formula`, which is for Linux. */
typedef enum { PORT_LINUX, PORT_KERNEL, PORT_CORTEX_M, PORT_STDIO, PORT_CUSTOM, PORT_FORMULA, PORT_COUNT } Port;

extern const char *const port_names[PORT_COUNT];

typedef struct {
    bool is_gnu, is_clang; /* the first holds for both */
    bool is_cplusplus;
    bool is_x86_64; /* and it has `asm inline` */
    bool is_shared; /* the code may become part of a shared library */
    bool has_openmp;
    bool has_known_sizes; /* libclang lays out types as the compiler does */
    Port port;
    Words parser_options;
    Words answers; /* all of them, which tell one compiler from another */
} Compiler;

extern const char compiler_questions[];

/* Reads the answers at the start of the output, and takes out every trace of the header, whose path is `header`. */
Compiler take_answers(Arena *arena, Buffer *output, const char *header);

#endif
