/* formula.c: each function is edited again and again, until no more variables turn out to need shadows. All that it
 * gains is declared at its top, where no jump can pass it by. */
#include "base/embed.h"
#include "source/formula/rewriter.h"

EMBED_FILE(formula_probes, "runtime/source/formula.h");

/* Room for the wraps of one node to lie around each other. */
enum { DEPTH_PER_LEVEL = 64 };
/* For functions that are defined after their callers. */
enum { QUIET_CALL_DEPTH = 3 };
/* In bytes, of a quiet function that the compiler would have put in line had it not grown. */
enum { LONGEST_INLINED = 200 };

static void set_depths(SyntaxNode *node, uint32_t depth)
{
    node->depth = depth;
    EACH_CHILD (child, node)
        set_depths(child, depth + DEPTH_PER_LEVEL);
}

static void survey(Rewriter *rewriter, const SyntaxNode *node, bool is_in_assembly)
{
    const char *callee = node->kind == CXCursor_CallExpr ? callee_name(rewriter->arena, node) : NULL;
    rewriter->recurses |= callee && strcmp(callee, rewriter->function->name) == 0;
    if (node->kind == CXCursor_VarDecl)
        local_variable(rewriter, node->cursor);
    LocalVariable *variable = node->kind == CXCursor_DeclRefExpr
                                  ? local_variable(rewriter, libclang.getCursorReferenced(node->cursor))
                                  : NULL;
    if (variable) {
        const SyntaxNode *user = node->parent;
        while (user->kind == CXCursor_ParenExpr)
            user = user->parent;
        variable->has_address |= is_operator(user, CXCursor_UnaryOperator, CXUnaryOperator_AddrOf);
        variable->is_in_assembly |= is_in_assembly;
    }
    EACH_CHILD (child, node)
        survey(rewriter, child, is_in_assembly || node->kind == CXCursor_GCCAsmStmt);
}

static const char *receive_parameters(Rewriter *rewriter)
{
    const SourceFunction *function = rewriter->function;
    const char *text = "";
    for (int i = 0; i < libclang.Cursor_getNumArguments(function->cursor); i++) {
        CXCursor parameter = libclang.Cursor_getArgument(function->cursor, (unsigned)i);
        LocalVariable variable = *local_variable(rewriter, parameter);
        const char *name = take_string(rewriter->arena, libclang.getCursorSpelling(parameter));
        TypeClass class = class_of_type(libclang.getCursorType(parameter));
        if (class == TYPE_POINTER && variable.is_needed)
            text = TEXT("%s %s = %s;", text, shadow_name(rewriter, &variable), origin_term(rewriter, name));
        if (class != TYPE_INTEGER || !(variable.is_needed || variable.has_address))
            continue;
        const char *term = i >= PASSED_ARGUMENTS                 ? DATA
                           : strcmp(function->name, "main") == 0 ? TEXT("__inlay_input(" HERE ", %s)", name)
                                                                 : TEXT(PASSAGE ".arguments[%d]", i);
        if (rewriter->recurses)
            term = TEXT("__inlay_bind(%s, " HERE ", %d, %s)", new_site(rewriter, function->body, TERM_CARRIED, 0), i,
                        term);
        text = variable.has_address ? TEXT("%s __inlay_store(" HERE ", &%s, (long)%s, 0, %s);", text, name, name, term)
                                    : TEXT("%s %s = %s;", text, shadow_name(rewriter, &variable), term);
    }
    return text;
}

/* The site after the function's own is for when its caller is not known. A temporary starts as a context, which is
 * safe whatever it is later taken for. */
static void open_function(Rewriter *rewriter)
{
    const SourceFunction *function = rewriter->function;
    SyntaxNode heading = {.start = function->name_offset};
    const char *site = new_site(rewriter, &heading, CONTEXT_FUNCTION, rewriter->recurses ? FUNCTION_RECURSES : 0);
    new_site(rewriter, &heading, CONTEXT_UNKNOWN, UNKNOWN_CALLER);
    const char *parameters = receive_parameters(rewriter);
    Buffer text = {.arena = rewriter->arena};
    put_u8(&text, '{');
    if (rewriter->is_quiet[function - rewriter->syntax->functions.items])
        put_code(&text, "if (__builtin_expect(" PASSAGE ".callee != %uU, 1)) %s else ", name_hash(function->name),
                 source_of(rewriter, function->body));
    put_code(&text,
             "{ __InlayTerm " ENTRY " = __inlay_enter(%s, %uU), " HERE " = " ENTRY ", __inlay_spare, __inlay_joined",
             site, name_hash(function->name));
    for (uint32_t i = 0; i < rewriter->temporaries; i++)
        put_code(&text, ", __inlay_t%u = " ENTRY, i);
    VEC_EACH (variable, rewriter->variables)
        if (variable->is_needed)
            put_code(&text, ", %s = 0", shadow_name(rewriter, variable));
    put_code(&text, ";%s%c", parameters, 0);
    enclose(rewriter, function->body, (const char *)text.data, "}}");
}

static void begin_function(Rewriter *rewriter, const SourceFunction *function)
{
    *rewriter = (Rewriter){rewriter->arena,    rewriter->syntax, rewriter->sites,
                           rewriter->is_quiet, function,         .needs_more = true};
    for (int i = 0; i < libclang.Cursor_getNumArguments(function->cursor); i++)
        local_variable(rewriter, libclang.Cursor_getArgument(function->cursor, (unsigned)i));
    survey(rewriter, function->body, false);
}

/* A quiet function's body is there twice, and the calls that want no term take the plain one. */
static void find_quiet_functions(Rewriter *rewriter)
{
    const Syntax *syntax = rewriter->syntax;
    for (int round = 0; round < QUIET_CALL_DEPTH; round++)
        VEC_EACH (function, syntax->functions) {
            bool *is_quiet = &rewriter->is_quiet[function - syntax->functions.items];
            if (*is_quiet || function->obstacle || function->is_replaceable || !can_be_copied(rewriter, function->body))
                continue;
            begin_function(rewriter, function);
            *is_quiet = !has_consequences(rewriter, function->body);
        }
}

static void rewrite_function(Rewriter *rewriter, const SourceFunction *function)
{
    size_t earlier_sites = rewriter->sites.count;
    begin_function(rewriter, function);
    while (rewriter->needs_more) {
        rewriter->needs_more = false;
        rewriter->sites.count = earlier_sites;
        rewriter->temporaries = 0;
        rewriter->edits = (Edits){.arena = rewriter->arena, .code = rewriter->syntax->code};
        set_depths(function->body, DEPTH_PER_LEVEL);
        visit_statement(rewriter, function->body);
    }
    open_function(rewriter);
}

static void put_sites(Buffer *out, const Rewriter *rewriter)
{
    const SourceCode *code = rewriter->syntax->code;
    put_code(out, "static __InlaySite __inlay_sites[] = {\n");
    VEC_EACH (site, rewriter->sites) {
        const TextLine *line = code_line_at(code, site->offset);
        put_code(out, "{&__inlay_no_node, %u, %u, %u, %u, %s, %s},\n", site->kind, line->line, site->number,
                 site->value, quoted(rewriter->arena, code->files.items[line->file].path),
                 quoted(rewriter->arena, site->function));
    }
    put_code(out, "{0}};\n__attribute__((__constructor__)) static void __inlay_list_unobserved(void) {\n");
    VEC_EACH (site, rewriter->sites)
        if (site->kind == EVENT_UNOBSERVED)
            put_code(out, "__inlay_find(__inlay_sites + %u, 0, 0, 0);\n", site->number);
    put_code(out, "}\n");
}

/* The compiler would refuse to force some functions in line. */
static bool is_worth_inlining(const SourceCode *code, const SourceFunction *function)
{
    static const char *const obstacles[] = {"__attribute__",
                                            "__attribute",
                                            "__builtin_va_start",
                                            "__builtin_alloca",
                                            "alloca",
                                            "setjmp",
                                            "_setjmp",
                                            "__sigsetjmp",
                                            "vfork",
                                            NULL};
    if (!function->is_static || function->body->end - function->body->start >= LONGEST_INLINED)
        return false;
    for (uint32_t id = code_token_from(code, function->start); code->tokens.items[id].start < function->end; id++)
        if (token_is_among(code, id, obstacles))
            return false;
    return true;
}

static void rewrite_unit(Unit *unit)
{
    Arena *arena = unit->arena;
    const SourceCode *code = unit->syntax->code;
    Rewriter rewriter = {
        .arena = arena, .syntax = unit->syntax, .is_quiet = ARENA_NEW(arena, bool, unit->syntax->functions.count)};
    find_quiet_functions(&rewriter);
    VEC_EACH (function, unit->syntax->functions) {
        const char *file = code->files.items[code_line_at(code, function->name_offset)->file].path;
        rewriter.function = function;
        if (function->obstacle || !unit->options->is_selected(function->name, file, unit->map.path)) {
            new_site(&rewriter, &(SyntaxNode){.start = function->name_offset}, EVENT_UNOBSERVED, 0);
            continue;
        }
        bool is_quiet = rewriter.is_quiet[function - unit->syntax->functions.items];
        if (is_quiet && is_worth_inlining(code, function))
            wrap_range(&unit->edits, function->start, function->end, 0, "__attribute__((__always_inline__))", "");
        if (is_quiet && class_of_type(libclang.getCursorResultType(function->cursor)) != TYPE_INTEGER)
            continue;
        rewrite_function(&rewriter, function);
        VEC_EACH (edit, rewriter.edits.openings)
            VEC_PUSH(arena, unit->edits.openings, *edit);
        VEC_EACH (edit, rewriter.edits.closings)
            VEC_PUSH(arena, unit->edits.closings, *edit);
    }
    find_pointed_functions(&rewriter);
    put_bytes(&unit->prelude, formula_probes, (size_t)(formula_probes_end - formula_probes));
    put_sites(&unit->prelude, &rewriter);
}

const SourceTool source_formula = {
    {.name = "formula", .summary = "record how loops and sizes depend on the inputs, for 'inlay scale'"},
    .rewrite = rewrite_unit};
