/* walk_openmp.c: the statement of an OpenMP construct is a region that any thread may run, any number of times.
 *
 * So control leaves the function before the construct, and enters it anew for the region and again after it. A region
 * finds its own thread's counters. The heading of a shared loop must keep its form, and is not counted. */
#include "source/walk.h"

#include <stdlib.h>

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The last directive before the statement, from its name on, unless that stands alone. */
static const char *directive_of(const Walk *walk, const SyntaxNode *statement)
{
    const SourceCode *code = walk->code;
    const char *found = NULL;
    if (!walk->returns->syntax->compiler->has_openmp)
        return NULL;
    uint32_t start = code_end_before(code, statement->start);
    for (const TextLine *line = code_line_at(code, start); line->start < statement->start; line++) {
        if (!code_has_pragma(code, (uint32_t)line->start, (uint32_t)line->start + 1, "omp"))
            continue;
        const char *text = strstr(code->bytes + line->start, "omp") + strlen("omp");
        text += strspn(text, " \t");
        text = arena_printf(walk->arena, "%.*s ", (int)strcspn(text, "\n"), text);
        if (!matches_any(text, PATTERNS("barrier *", "flush*", "taskwait*", "taskyield *", "cancel*", "threadprivate*",
                                        "declare *", "depobj*", "ordered depend*")))
            found = text;
    }
    return found;
}

bool is_construct(const Walk *walk, const SyntaxNode *statement)
{
    return statement != walk->region && directive_of(walk, statement);
}

static void reenter(Walk *walk)
{
    uint32_t way = add_way(walk, (ControlWay){0, NO_BLOCK, WAY_REENTRY, NO_SLOT, 1});
    VEC_PUSH(walk->arena, walk->loose, way);
}

static void walk_region(Walk *walk, const SyntaxNode *statement, const SyntaxNode *construct)
{
    WayList continues = {0}, *outer_continues = walk->continues;
    const SyntaxNode *outer = walk->region;
    walk->continues = &continues;
    walk->region = construct;
    new_slot(walk, statement == construct ? SLOT_REGION : SLOT_LOOP_REGION, statement);
    reenter(walk);
    walk_statement(walk, statement);
    resume(walk, continues);
    run_off(walk, statement->start);
    walk->continues = outer_continues;
    walk->region = outer;
}

/* The body of the innermost of the loops that the directive is about. */
static const SyntaxNode *shared_body(const SyntaxNode *loop, const char *directive)
{
    const char *clause = strstr(directive, "ordered(") ? strstr(directive, "ordered(") : strstr(directive, "collapse");
    for (long depth = clause ? strtol(clause + strcspn(clause, "123456789"), NULL, 10) : 1; depth > 1 && loop->last;
         depth--)
        for (loop = loop->last; loop->kind == CXCursor_CompoundStmt && loop->first;)
            loop = loop->first;
    return loop->kind == CXCursor_ForStmt ? loop->last : NULL;
}

void walk_construct(Walk *walk, const SyntaxNode *statement)
{
    const char *directive = directive_of(walk, statement);
    if (matches_any(directive, PATTERNS("atomic*"))) {
        walk->next_slot = new_slot(walk, SLOT_BEFORE_DIRECTIVE, statement);
        add_step(walk, statement->start);
        walk_opaque(walk, statement);
        return;
    }
    run_off(walk, statement->start);
    const char *words = arena_printf(walk->arena, " %s", directive);
    bool shares_loop =
        matches_any(words, PATTERNS("* for *", "* simd *", "* taskloop *", "* loop *", "* distribute *"));
    const SyntaxNode *body = shares_loop ? shared_body(statement, directive) : statement;
    if (!body || matches_any(words, PATTERNS(" target*", " scan *")))
        walk->obstacle = "it has an OpenMP directive that allows no probes";
    else if (matches_any(words, PATTERNS("* sections *")))
        EACH_CHILD (section, statement)
            walk_region(walk, section, section);
    else
        walk_region(walk, body, statement);
    reenter(walk);
}
