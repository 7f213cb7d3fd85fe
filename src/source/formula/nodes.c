/* nodes.c: the C that finds nodes at run time, and the ways to put it around an expression. */
#include "source/formula/rewriter.h"

#include <inttypes.h>

bool is_data(const char *term)
{
    return !term || strcmp(term, DATA) == 0;
}

bool is_literal(const char *term)
{
    return !term || *term == '-' || (*term >= '0' && *term <= '9');
}

void enclose(Rewriter *rewriter, const SyntaxNode *node, const char *before, const char *after)
{
    wrap_node(&rewriter->edits, node, before, after);
    ((SyntaxNode *)node)->depth--;
}

/* The plus sign makes a bit-field a plain integer. */
void follow(Rewriter *rewriter, const SyntaxNode *node, const char *statements)
{
    TypeClass class = class_of(node);
    if (class == TYPE_VOID)
        enclose(rewriter, node, "__extension__({", TEXT("; %s (void)0; })", statements));
    else
        enclose(rewriter, node,
                TEXT("__extension__({ __auto_type __inlay_v = %s(",
                     class == TYPE_INTEGER || class == TYPE_SMALL ? "+" : ""),
                TEXT("); %s __inlay_v; })", statements));
}

const char *new_temporary(Rewriter *rewriter)
{
    return TEXT("__inlay_t%u", rewriter->temporaries++);
}

const char *new_site(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value)
{
    uint32_t index = (uint32_t)rewriter->sites.count;
    VEC_PUSH(rewriter->arena, rewriter->sites, (TermSite){kind, node->start, index, value, rewriter->function->name});
    return TEXT("__inlay_sites + %u", index);
}

static const char *call_at_site(Rewriter *rewriter, const char *function, const char *site, const char *a,
                                const char *b, const char *c)
{
    return TEXT("__inlay_%s(%s, %s, %s, %s, %d)", function, site, a, b ? b : DATA, c ? c : DATA,
                !is_literal(c)   ? 3
                : !is_literal(b) ? 2
                                 : 1);
}

const char *new_node(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value, const char *a,
                     const char *b, const char *c)
{
    return call_at_site(rewriter, kind < EVENT_REPEAT && kind != TERM_CARRIED ? "term" : "node",
                        new_site(rewriter, node, kind, value), a, b, c);
}

const char *new_term(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, const char *a, const char *b)
{
    return is_data(a) || (b && is_data(b)) ? DATA : new_node(rewriter, node, kind, 0, a, b, NULL);
}

const char *ranged_term(Rewriter *rewriter, const SyntaxNode *node, const char *term, unsigned bits)
{
    if (is_data(term) || (is_literal(term) && *term != '-'))
        return term;
    return new_node(rewriter, node, TERM_SUM, 0, term, number_term(rewriter, 0), number_term(rewriter, bits));
}

const char *count_event(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value)
{
    return TEXT("%s->count++", call_at_site(rewriter, "at", new_site(rewriter, node, kind, value), HERE, NULL, NULL));
}

const char *number_term(Rewriter *rewriter, int64_t number)
{
    return number > INT64_MAX / 4 || number < INT64_MIN / 4 ? DATA : TEXT("%" PRId64 "L", 2 * number + 1);
}

const char *origin_term(Rewriter *rewriter, const char *source)
{
    enum { ORIGINS = 251 }; /* more would cost the formulas' coefficients their precision */
    return number_term(rewriter, (int64_t)(name_hash(source) % ORIGINS + 1) * ADDRESS_SPACING);
}
