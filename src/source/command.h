/* command.h: a compiler's command line, in the conventions of gcc, sorted by the step that each argument is for. */
#ifndef INLAY_SOURCE_COMMAND_H
#define INLAY_SOURCE_COMMAND_H

#include "source/compiler.h"

typedef enum {
    FOR_ALL = 1 << 0,
    FOR_TARGET = 1 << 1,       /* it says what to compile for, and so holds for the runtime too */
    FOR_PREPROCESSOR = 1 << 2, /* but not -I, which the assembler uses too, and not the next */
    FOR_DEPENDENCIES = 1 << 3,
    FOR_MESSAGES = 1 << 4, /* it has the compiler say or keep more, or changes the form of preprocessed text */
    FOR_LINKER = 1 << 5,
    FOR_STAGE = 1 << 6, /* -c or -S */
    FOR_OUTPUT = 1 << 7,
    FOR_LANGUAGE = 1 << 8,
    C_SOURCE = 1 << 9,
    OTHER_INPUT = 1 << 10,
    FOR_COMPILING = FOR_ALL | FOR_TARGET | FOR_PREPROCESSOR,
} Purpose;

typedef struct {
    const char *word, *value; /* the second is NULL unless it is a word of its own */
    Purpose purpose;
    const char *language; /* of an input: that of the latest -x, or NULL */
} Argument;

typedef struct {
    Words compiler; /* with any launcher before it, such as ccache */
    VEC(Argument) arguments;
    const char *output; /* or NULL */
    const char *stage;  /* "-c", "-S", or NULL if it links */
    size_t source_count, header_count, input_count;
    bool has_response_file, overwrites_a_source;
    bool makes_no_code; /* it only preprocesses or checks, or it is a build system's test of the compiler */
} Command;

/* `words` end with NULL. */
Command read_command(Arena *arena, char **words);

bool has_option(const Command *command, const char *pattern);
/* The compiler, and the arguments that have any of these purposes. */
Words words_for(Arena *arena, const Command *command, unsigned purposes);
void add_argument(Arena *arena, Words *words, const Argument *argument);
/* The source's file name without its ending. */
const char *stem_of(Arena *arena, const Argument *source);

#endif
