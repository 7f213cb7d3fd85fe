/* returns.c: by name for the standard library, and by their bodies for the file's own functions. */
#include "source/returns.h"

enum { UNKNOWN, DOUBTFUL, SURE };

static const char *const again[] = {"setjmp",     "_setjmp",     "sigsetjmp", "__sigsetjmp", "__builtin_setjmp",
                                    "getcontext", "swapcontext", "vfork",     "fork",        "_Fork",
                                    "daemon",     "forkpty",     NULL};
static const char *const never[] = {"__builtin_trap",  "__builtin_unreachable", "__builtin_abort",
                                    "__builtin_*exit", "__builtin_longjmp",     NULL};
static const char *const at_once[] = {"__builtin_*", "__atomic_*", "__sync_*", "__c11_atomic_*", NULL};
static const char *const once[] = {"memc[hmp][rpy]",
                                   "memmove",
                                   "memset",
                                   "strlen",
                                   "strcmp",
                                   "strncmp",
                                   "strchr",
                                   "strrchr",
                                   "strcpy",
                                   "strncpy",
                                   "strspn",
                                   "strcspn",
                                   "strpbrk",
                                   "strstr",
                                   "abs",
                                   "labs",
                                   "llabs",
                                   "fabs",
                                   "floor",
                                   "ceil",
                                   "fmod",
                                   "sqrt",
                                   "sqrtf",
                                   "pow",
                                   "exp",
                                   "log",
                                   "sin",
                                   "cos",
                                   "tan",
                                   "frexp",
                                   "ldexp",
                                   "__errno_location",
                                   "__ctype_*_loc",
                                   NULL};

Returning call_returning(Returns *returns, const SyntaxNode *call)
{
    const Syntax *syntax = returns->syntax;
    const char *name = callee_name(returns->arena, call);
    if (!name)
        return RETURNS_PERHAPS;
    const SourceFunction *function = find_function(syntax, name);
    if (key_find(&syntax->noreturn_names, name, strlen(name)) != NO_KEY || matches_any(name, never))
        return RETURNS_NEVER;
    if (key_find(&syntax->returns_twice_names, name, strlen(name)) != NO_KEY)
        return RETURNS_AGAIN;
    if (!function)
        return matches_any(name, again)     ? RETURNS_AGAIN
               : matches_any(name, at_once) ? RETURNS_AT_ONCE
               : matches_any(name, once)    ? RETURNS_ONCE
                                            : RETURNS_PERHAPS;
    if (!returns->verdicts)
        returns->verdicts = ARENA_NEW(returns->arena, uint8_t, syntax->functions.count);
    uint8_t *verdict = &returns->verdicts[function - syntax->functions.items];
    if (*verdict == UNKNOWN) {
        *verdict = DOUBTFUL; /* and so is any recursion */
        if (function->body && !function->is_replaceable && runs_through(returns, function->body))
            *verdict = SURE;
    }
    return *verdict == SURE ? RETURNS_ONCE : RETURNS_PERHAPS;
}

bool runs_through(Returns *returns, const SyntaxNode *node)
{
    bool repeats;
    switch (node->kind) {
    case CXCursor_DoStmt:
        if (!constant_truth(node->last, &repeats) || repeats)
            return false;
        break;
    case CXCursor_CallExpr:
        if (call_returning(returns, node) > RETURNS_ONCE)
            return false;
        break;
    case CXCursor_WhileStmt:
    case CXCursor_ForStmt:
    case CXCursor_GotoStmt:
    case CXCursor_IndirectGotoStmt:
    case CXCursor_AsmStmt:
        return false;
    default:
        if (declares_cleanup(returns->syntax->code, node))
            return false;
        break;
    }
    EACH_CHILD (child, node)
        if (!runs_through(returns, child))
            return false;
    return true;
}
