/* syntax.h: the functions of a preprocessed file, as trees of statements and expressions with their places in the text.
 *
 * The trees are libclang's, tidied: implicit conversions and attributed statements are folded into what they wrap, a
 * statement includes its semicolon, and what is never evaluated is left out, such as the operand of sizeof or typeof
 * and the initialiser of a static variable. Each node keeps its cursor, for types and declarations. */
#ifndef INLAY_SOURCE_SYNTAX_H
#define INLAY_SOURCE_SYNTAX_H

#include "source/compiler.h"
#include "source/libclang.h"
#include "source/text.h"

typedef struct SyntaxNode {
    /* Every statement that is an expression has a node of the kind EXPRESSION_STATEMENT around it. */
    enum CXCursorKind kind;
    int operation; /* a CXBinaryOperatorKind or a CXUnaryOperatorKind */
    CXCursor cursor;
    uint32_t start, end;
    uint32_t depth;
    bool is_constant;  /* an expression of literals, enumerators and sizes alone; it must not be edited */
    bool is_opaque;    /* an expression of which it is not known which children are evaluated */
    bool has_branches; /* it or something in it may branch */
    struct SyntaxNode *parent, *first, *last, *next;
} SyntaxNode;

/* Kinds that libclang lacks. The second is `a ?: b`, with those two children. */
#define EXPRESSION_STATEMENT CXCursor_FirstInvalid
#define BINARY_CONDITIONAL CXCursor_NoDeclFound

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `child` is a name being declared */
#define EACH_CHILD(child, node) for (SyntaxNode *child = (node)->first; child; child = child->next)

typedef struct {
    const char *name;
    CXCursor cursor;
    uint32_t start, end, name_offset;
    SyntaxNode *body;     /* NULL if there is an obstacle */
    const char *obstacle; /* why it cannot be instrumented, or NULL */
    bool is_static;
    bool is_replaceable;    /* a definition elsewhere may be the one that is called */
    uint32_t mention_count; /* of its name, but for its declarations; an attribute that has it called is one */
} SourceFunction;

typedef struct {
    const SourceCode *code;
    const Compiler *compiler;
    /* In the order of the text. Those of system headers are left out, and so are inline ones that nothing uses. */
    VEC(SourceFunction) functions;
    Keys names; /* of the functions, with their indices */
    Keys noreturn_names, returns_twice_names;
} Syntax;

bool parse_code(Arena *arena, const SourceCode *code, const Compiler *compiler, Syntax *syntax, Error *err);

/* NULL if the file has none of this name. */
SourceFunction *find_function(const Syntax *syntax, const char *name);
/* Looks through parentheses and __extension__. */
const SyntaxNode *unwrapped(const SyntaxNode *node);
/* && or ||, unless its first operand is a constant that decides it. */
bool is_short_circuit(const SyntaxNode *node);
/* Whether it declares a variable for which a function is called at the end of its scope. */
bool declares_cleanup(const SourceCode *code, const SyntaxNode *node);
/* The name of the function that a call names, or NULL if it goes through a pointer. */
const char *callee_name(Arena *arena, const SyntaxNode *call);
/* False if the node is not a constant number. */
bool constant_truth(const SyntaxNode *node, bool *is_true);

typedef struct {
    SyntaxNode *start, *condition, *step, *body; /* the first three can be NULL */
} LoopParts;

/* Of a for, while or do statement. */
LoopParts loop_parts(const SourceCode *code, const SyntaxNode *loop);

/* disguise.c. Whether this text names a type that libclang was told is a narrower one. */
bool has_disguised_type(const SourceCode *code, uint32_t start, uint32_t end);

/* For the parser's own files. */

uint32_t location_offset(CXSourceLocation location);
/* tree.c. NULL if the tree is too deep to walk. */
SyntaxNode *build_tree(Arena *arena, const Syntax *syntax, CXCursor body);
/* disguise.c. A copy of the text that libclang can parse, with all at the same offsets; and the options for that. */
char *disguise_code(Arena *arena, const SourceCode *code, const Compiler *compiler, Words *options);
/* For a token outside all brackets: if it is the brace that opens a function, the token of the function's name or of
 * something else in its heading. Otherwise 0. */
uint32_t heading_of_body(const SourceCode *code, uint32_t token);

#endif
