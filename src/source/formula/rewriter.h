/* rewriter.h: what the parts of `inlay cc -t formula` share while they edit one function.
 *
 * The function gets a variable for its present context, and a *shadow* for each local integer or pointer whose term is
 * needed. Other integers have their terms in memory (runtime/source/formula.h). A term is handled here as the C
 * expression that gives it. That has no effect on the program, and must be evaluated right after the expression that it
 * describes. */
#ifndef INLAY_SOURCE_FORMULA_REWRITER_H
#define INLAY_SOURCE_FORMULA_REWRITER_H

#include "abi/terms.h"
#include "source/unit.h"

#define DATA "0"
#define HERE "__inlay_here"
#define ENTRY "__inlay_entry"
#define PASSAGE "__inlay_passage"

enum { PASSED_ARGUMENTS = 12 };

typedef struct {
    uint32_t offset; /* of its name where it is declared */
    CXCursor declaration;
    bool has_address, is_in_assembly, is_needed;
} LocalVariable;

typedef struct {
    NodeKind kind;
    uint32_t offset, number, value;
    const char *function;
} TermSite;

typedef struct {
    Arena *arena;
    const Syntax *syntax;
    VEC(TermSite) sites; /* of the whole unit */
    /* For each of its functions: it has no events and stores no terms, so only a call for its result's term matters. */
    bool *is_quiet;

    const SourceFunction *function;
    Edits edits;
    bool recurses;
    VEC(LocalVariable) variables;
    bool needs_more; /* a variable has turned out to be needed, so the function must be edited again */
    uint32_t temporaries;
    uint32_t loop_depth;
    /* This code is in a loop and under a test of data. It has no formula, so it only counts its events. */
    bool is_lost;
} Rewriter;

#define TEXT(...) arena_printf(rewriter->arena, __VA_ARGS__)

/* facts.c: questions about the syntax. */

typedef enum { TYPE_OTHER, TYPE_VOID, TYPE_POINTER, TYPE_SMALL, TYPE_INTEGER, TYPE_REAL, TYPE_COMPLEX } TypeClass;

/* TYPE_SMALL is for characters and truth values, which carry no terms. */
TypeClass class_of_type(CXType type);
TypeClass class_of(const SyntaxNode *node);
/* How many bits the values of an unsigned or short integer have, beyond which it wraps around; else 0. */
unsigned wrapping_bits(const SyntaxNode *node);
/* A pointer or an array, other than a null pointer or a string. */
bool is_address(const SyntaxNode *node);
typedef bool NodeTest(Rewriter *rewriter, const SyntaxNode *node);
/* Whether the node, or one within it, passes. */
bool any_node(Rewriter *rewriter, const SyntaxNode *node, NodeTest *test);
bool is_operator(const SyntaxNode *node, enum CXCursorKind kind, int operation);
/* What an assignment, increment or decrement changes; NULL for another node. */
const SyntaxNode *target_of(const SyntaxNode *node);
bool has_effects(Rewriter *rewriter, const SyntaxNode *node);
/* On one line. */
const char *source_of(Rewriter *rewriter, const SyntaxNode *node);
/* Whether a second copy of its source would compile, and do the same. */
bool can_be_copied(Rewriter *rewriter, const SyntaxNode *node);
/* A break, a continue or a return. */
bool is_jump(Rewriter *rewriter, const SyntaxNode *node);
/* The floating-point operations of this operator alone. */
uint32_t flops_of(const SyntaxNode *node);
/* NULL unless the declaration is of a variable that lives for one call. */
LocalVariable *local_variable(Rewriter *rewriter, CXCursor declaration);
/* The variable that the expression names, if its term is in a shadow; or NULL. */
LocalVariable *shadowed_variable(Rewriter *rewriter, const SyntaxNode *node);
bool has_shadow(const LocalVariable *variable, CXCursor declaration);
const char *shadow_name(Rewriter *rewriter, const LocalVariable *variable);
/* Whether it is an integer in memory that can have a term. If so, `field` is as __inlay_load wants it. */
bool is_tracked_in_memory(Rewriter *rewriter, const SyntaxNode *node, uint32_t *field);
/* Above 1. */
uint32_t name_hash(const char *name);

typedef struct {
    const char *term; /* a C lvalue */
    uint32_t declared_at;
} ChangedInteger;

typedef VEC(ChangedInteger) ChangedIntegers;

/* The integers with terms that `node` changes and that are in scope at the offset. */
ChangedIntegers changed_integers(Rewriter *rewriter, const SyntaxNode *node, uint32_t offset);
/* Whether it has an event, or changes a term. */
bool has_consequences(Rewriter *rewriter, const SyntaxNode *node);
/* Whether running it or not makes a difference to any count or term. */
bool matters(Rewriter *rewriter, const SyntaxNode *node);

/* nodes.c */

bool is_data(const char *term);
bool is_literal(const char *term);

/* Each wrap of a node goes around the earlier ones. */
void enclose(Rewriter *rewriter, const SyntaxNode *node, const char *before, const char *after);
/* Runs statements after the expression, which can read its value as __inlay_v. */
void follow(Rewriter *rewriter, const SyntaxNode *node, const char *statements);
const char *new_temporary(Rewriter *rewriter);
/* Gives a pointer to it, in C. */
const char *new_site(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value);
/* An operand can be NULL. */
const char *new_node(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value, const char *a,
                     const char *b, const char *c);
const char *new_term(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, const char *a, const char *b);
/* The same value, which C gives only while it is not negative and fits in so many bits. */
const char *ranged_term(Rewriter *rewriter, const SyntaxNode *node, const char *term, unsigned bits);
const char *count_event(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value);
const char *number_term(Rewriter *rewriter, int64_t number);
/* For a pointer that is known only by how it is spelled. */
const char *origin_term(Rewriter *rewriter, const char *source);

/* expressions.c. These edit an expression, and some also give its term. */

void visit_expression(Rewriter *rewriter, const SyntaxNode *node);
void visit_children(Rewriter *rewriter, const SyntaxNode *node);
const char *term_of(Rewriter *rewriter, const SyntaxNode *node);
const char *integer_term_of(Rewriter *rewriter, const SyntaxNode *node);
void operand_terms(Rewriter *rewriter, const SyntaxNode *node, const char **left, const char **right);
/* The node's term, in a form that can be evaluated later. */
const char *saved_term(Rewriter *rewriter, const SyntaxNode *node, const char *term);
/* If the node is a variable that control depends on, the branches that choose its value are then followed. */
void watch_pointer(Rewriter *rewriter, const SyntaxNode *node);
void visit_declaration(Rewriter *rewriter, const SyntaxNode *declaration);

/* conditions.c */

/* It is ?:, or an expression whose value is its truth. */
bool is_choice(const SyntaxNode *node);
const char *visit_choice(Rewriter *rewriter, const SyntaxNode *node, bool wants_term);
/* Edits a condition so that each comparison in it moves to a new context. `flags` are BRANCH_*. True if
 * that leaves the code in either arm lost. */
bool visit_condition(Rewriter *rewriter, const SyntaxNode *node, uint32_t flags);
/* Statements that end the branches within `node`, and go back to the context `before`. */
const char *join_branches(Rewriter *rewriter, const SyntaxNode *node, const char *before);

/* calls.c */

/* Gives the term of the result if that is wanted. */
const char *visit_call(Rewriter *rewriter, const SyntaxNode *call, bool wants_term);
bool is_quiet_call(Rewriter *rewriter, const SyntaxNode *call);
bool call_matters(Rewriter *rewriter, const SyntaxNode *call);
/* Makes a site for each place in the unit that takes the address of a function which sends or allocates. */
void find_pointed_functions(Rewriter *rewriter);

/* Arguments are counted from 1. NULL if the call has too few. */
const SyntaxNode *argument_of(const SyntaxNode *call, unsigned number);

/* What a call's arguments were, as C that can be evaluated after it. */
typedef struct {
    const char *terms[PASSED_ARGUMENTS + 1], *values[PASSED_ARGUMENTS + 1]; /* the first is for no argument: 1 */
} Captured;

#define ARGUMENT(number) (1U << (number))

/* Visits all the arguments, and keeps the terms and values of those in two sets of ARGUMENT bits. */
Captured capture(Rewriter *rewriter, const SyntaxNode *call, unsigned terms, unsigned values);

/* mpi.c. These take a function's name, or NULL. */

/* Without its prefix; NULL if it is not MPI's. */
const char *mpi_name(const char *name);
/* It sends, or makes a data type. */
bool bears_on_traffic(Rewriter *rewriter, const char *name);
bool mpi_call_matters(Rewriter *rewriter, const char *name);
void visit_mpi_call(Rewriter *rewriter, const SyntaxNode *call, const char *name);

/* statements.c */

void visit_statement(Rewriter *rewriter, const SyntaxNode *node);

#endif
