/* text.h: a compiler's preprocessed output: its tokens, and the user's file and line at each place.
 *
 * All of src/source works on this text. Macros are gone from it, so any expression can be edited, and the line markers
 * that stay in it make debug information name the user's own files. Places are offsets in bytes. */
#ifndef INLAY_SOURCE_TEXT_H
#define INLAY_SOURCE_TEXT_H

#include "base/keys.h"

typedef struct {
    uint64_t start;
    uint32_t end;
    uint32_t partner; /* of a bracket: the index of the one that it pairs with; of any other token, its own */
} Token;

typedef struct {
    uint64_t start;
    uint32_t file, line; /* the user's */
    enum { LINE_OF_CODE, LINE_MARKER, LINE_DIRECTIVE } kind;
} TextLine;

typedef struct {
    const char *name; /* as the compiler spells it */
    const char *path; /* absolute */
    bool is_system;
} TextFile;

typedef struct {
    const char *bytes; /* a zero follows them */
    uint32_t size;
    VEC(Token) tokens; /* directives have none, and an operator has one for each character. An empty one is last. */
    VEC(TextLine) lines;
    VEC(TextFile) files;
    Keys file_keys;
} SourceCode;

/* `bytes` are under 4 GiB, and a zero follows them. Lines before the first marker belong to the file `name`. */
SourceCode scan_code(Arena *arena, Slice bytes, const char *name);

const TextLine *code_line_at(const SourceCode *code, uint32_t offset);
/* With its line end. */
Slice code_line_text(const SourceCode *code, const TextLine *line);
/* The index of the first token that starts at the offset or after it. */
uint32_t code_token_from(const SourceCode *code, uint32_t offset);
/* Where the last token that starts before the offset ends. There must be one. */
uint32_t code_end_before(const SourceCode *code, uint32_t offset);
bool token_is(const SourceCode *code, uint32_t token, const char *spelling);
/* `spellings` ends with NULL. */
bool token_is_among(const SourceCode *code, uint32_t token, const char *const *spellings);
bool token_is_word(const SourceCode *code, uint32_t token);
/* Whether the word is the name of one of GNU C's attributes, in either notation. */
bool token_is_attribute(const SourceCode *code, uint32_t token);
Slice token_text(const SourceCode *code, uint32_t token);

/* Whether a line among these offsets is a #pragma that starts with the word. "" stands for any. */
bool code_has_pragma(const SourceCode *code, uint32_t start, uint32_t end, const char *word);

/* As a string literal. */
const char *quoted(Arena *arena, const char *text);
/* Turns all but the line ends into spaces. */
void blank_out(char *bytes, size_t size);

#endif
