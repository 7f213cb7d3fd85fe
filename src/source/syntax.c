/* syntax.c: have libclang parse the text, and choose the functions that are worth a tree.
 *
 * The user's compiler has accepted the text, so an error here shows only that the two differ. The parser then drops or
 * garbles a part of the function, which matters if that part holds control flow. Counting the tokens shows if it does.
 */
#include "source/syntax.h"
#include "base/sorted.h"

#include <stdlib.h>

#define UNIT_NAME "unit.c"

typedef struct {
    SourceFunction function;
    CXCursor body;
    bool is_optional; /* it is compiled only if something uses it */
    bool is_used;
} Candidate;

typedef struct {
    uint64_t offset;
    const char *message;
} ParseError;

typedef struct {
    Arena *arena;
    Syntax *syntax;
    VEC(Candidate) candidates;
    Keys names, special_names, weak_names, hook_names;
    VEC(ParseError) errors;
    VEC(uint32_t) declared_at; /* the offsets of the names in functions' declarations */
} Parser;

static bool has_name(const Keys *names, const char *name)
{
    return key_find(names, name, strlen(name)) != NO_KEY;
}

static void add_name(Parser *parser, Keys *names, const char *name)
{
    key_number(parser->arena, names, name, strlen(name));
}

/* libclang exposes few attributes, so they are read from the heading's tokens. Those of parameters are passed over. */
static void note_attributes(Parser *parser, const char *name, uint32_t start, uint32_t name_offset)
{
    static const char *const noreturn[] = {"_Noreturn", "noreturn", "__noreturn__", NULL};
    static const char *const weak[] = {"weak", "__weak__", NULL}, *const resolver[] = {"ifunc", "__ifunc__", NULL};
    static const char *const twice[] = {"returns_twice", "__returns_twice__", NULL};
    static const char *const hook[] = {"constructor", "__constructor__", "destructor", "__destructor__",
                                       "used",        "__used__",        NULL};
    static const char *const special[] = {"naked",
                                          "__naked__",
                                          "no_profile_instrument_function",
                                          "__no_profile_instrument_function__",
                                          "no_caller_saved_registers",
                                          "\".noinstr.text\"",
                                          NULL};
    const SourceCode *code = parser->syntax->code;
    for (uint32_t id = code_token_from(code, start);
         id < code->tokens.count && !token_is(code, id, ";") && !token_is(code, id, "{"); id++) {
        if (code->tokens.items[id].start == name_offset && token_is(code, id + 1, "("))
            id = code->tokens.items[id + 1].partner;
        else if (token_is_among(code, id, noreturn))
            add_name(parser, &parser->syntax->noreturn_names, name);
        else if (token_is_among(code, id, twice))
            add_name(parser, &parser->syntax->returns_twice_names, name);
        else if (token_is_among(code, id, weak))
            add_name(parser, &parser->weak_names, name);
        else if (token_is_among(code, id, hook))
            add_name(parser, &parser->hook_names, name);
        else if (token_is_among(code, id, special))
            add_name(parser, &parser->special_names, name);
        else if (token_is_among(code, id, resolver) && *token_text(code, id + 2).data == '"')
            key_number(parser->arena, &parser->special_names, token_text(code, id + 2).data + 1,
                       token_text(code, id + 2).size - 2);
    }
}

static enum CXChildVisitResult find_body(CXCursor cursor, CXCursor parent, CXClientData body)
{
    (void)parent;
    if (cursor.kind == CXCursor_CompoundStmt)
        *(CXCursor *)body = cursor;
    return CXChildVisit_Continue;
}

static bool is_in_system_header(const SourceCode *code, uint32_t offset)
{
    return code->files.items[code_line_at(code, offset)->file].is_system;
}

/* A name has several definitions if one is `extern inline`, or for overloads and versions. A call may reach any. */
static void share_name(Candidate *candidate)
{
    candidate->is_optional = false;
    candidate->function.is_replaceable = true;
    candidate->function.mention_count++;
}

/* Gives the function the next number, though the name leads to its first definition. */
static void add_numbered_name(Parser *parser, Keys *names, const SourceFunction *function)
{
    const char *name = function->name;
    add_name(parser, names, has_name(names, name) ? arena_printf(parser->arena, "%s %u", name, function->start) : name);
}

static enum CXChildVisitResult add_declaration(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    Parser *parser = data;
    if (cursor.kind != CXCursor_FunctionDecl)
        return CXChildVisit_Continue;
    CXSourceRange extent = libclang.getCursorExtent(cursor);
    SourceFunction function = {.name = take_string(parser->arena, libclang.getCursorSpelling(cursor)),
                               .cursor = cursor,
                               .start = location_offset(libclang.getRangeStart(extent)),
                               .end = location_offset(libclang.getRangeEnd(extent)),
                               .name_offset = location_offset(libclang.getCursorLocation(cursor)),
                               .is_static = libclang.getCursorLinkage(cursor) == CXLinkage_Internal};
    note_attributes(parser, function.name, function.start, function.name_offset);
    VEC_PUSH(parser->arena, parser->declared_at, function.name_offset);
    if (!libclang.isCursorDefinition(cursor) || is_in_system_header(parser->syntax->code, function.name_offset))
        return CXChildVisit_Continue;
    bool is_inline = libclang.Cursor_isFunctionInlined(cursor);
    function.is_replaceable = !function.is_static && (is_inline || parser->syntax->compiler->is_shared);
    Candidate candidate = {function, .is_optional = is_inline && function.is_static};
    libclang.visitChildren(cursor, find_body, &candidate.body);
    uint32_t earlier = key_find(&parser->names, function.name, strlen(function.name));
    if (earlier != NO_KEY) {
        share_name(&parser->candidates.items[earlier]);
        share_name(&candidate);
    }
    add_numbered_name(parser, &parser->names, &function);
    VEC_PUSH(parser->arena, parser->candidates, candidate);
    return CXChildVisit_Continue;
}

/* Goes by the tokens, which also show a name in an attribute or in what the parser has dropped. */
static void mark_used(Parser *parser, uint32_t start, uint32_t end)
{
    const SourceCode *code = parser->syntax->code;
    for (uint32_t id = code_token_from(code, start); code->tokens.items[id].start < end; id++) {
        Slice word = token_text(code, id);
        if (*word.data == '"' && word.size > 2) /* as in alias("name") */
            word = (Slice){word.data + 1, word.size - 2};
        uint32_t index = key_find(&parser->names, word.data, word.size);
        if (index >= parser->candidates.count)
            continue;
        Candidate *candidate = &parser->candidates.items[index];
        candidate->function.mention_count++;
        bool is_new = candidate->is_optional && !candidate->is_used;
        candidate->is_used = true;
        if (is_new)
            mark_used(parser, candidate->function.name_offset + 1, candidate->function.end);
    }
}

static void find_uses(Parser *parser)
{
    uint32_t start = 0;
    size_t next = 0;
    VEC_EACH (name, parser->declared_at) {
        mark_used(parser, start, *name);
        start = *name + 1;
        const Candidate *defined = next < parser->candidates.count ? &parser->candidates.items[next] : NULL;
        if (defined && defined->function.name_offset == *name) {
            start = defined->is_optional ? defined->function.end : start;
            next++;
        }
    }
    mark_used(parser, start, parser->syntax->code->size);
}

static void list_errors(Parser *parser, CXTranslationUnit unit)
{
    for (unsigned i = 0, count = libclang.getNumDiagnostics(unit); i < count; i++) {
        CXDiagnostic diagnostic = libclang.getDiagnostic(unit, i);
        if (libclang.getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            VEC_PUSH(parser->arena, parser->errors,
                     (ParseError){location_offset(libclang.getDiagnosticLocation(diagnostic)),
                                  take_string(parser->arena, libclang.getDiagnosticSpelling(diagnostic))});
        libclang.disposeDiagnostic(diagnostic);
    }
    VEC_SORT(parser->errors);
}

static bool holds_control_flow(const SourceCode *code, uint32_t start, uint32_t end)
{
    static const char *const words[] = {"if",       "while",  "for", "switch", "goto", "break",
                                        "continue", "return", "?",   ":",      "{",    NULL};
    for (uint32_t id = code_token_from(code, start); code->tokens.items[id].start < end; id++) {
        const char *at = code->bytes + code->tokens.items[id].start;
        if (token_is_among(code, id, words) || ((*at == '&' || *at == '|') && at[1] == *at))
            return true;
    }
    return false;
}

/* Whether the error is within a statement of a block that runs straight through, or in what the parser has dropped
 * between two such statements. */
static bool is_harmless(const SourceCode *code, const SyntaxNode *node, uint32_t offset)
{
    uint32_t start = node->start + 1, end = node->end - 1;
    EACH_CHILD (child, node) {
        if (child->start > offset) {
            end = child->start < end ? child->start : end;
        } else if (child->end > offset) {
            return !holds_control_flow(code, child->start, child->end) || is_harmless(code, child, offset);
        } else {
            start = child->end;
        }
    }
    return node->kind == CXCursor_CompoundStmt && !holds_control_flow(code, start, end);
}

static const char *find_obstacle(const Parser *parser, const SourceFunction *function)
{
    const Syntax *syntax = parser->syntax;
    if (has_name(&parser->special_names, function->name))
        return "its attributes forbid probes";
    if (!function->body)
        return "it is nested too deeply";
    if (syntax->compiler->has_openmp && code_has_pragma(syntax->code, function->start, function->end, "acc"))
        return "it has OpenACC directives";
    for (size_t i = VEC_COUNT_BELOW(parser->errors, function->body->start);
         i < parser->errors.count && parser->errors.items[i].offset < function->end; i++)
        if (!is_harmless(syntax->code, function->body, (uint32_t)parser->errors.items[i].offset))
            return parser->errors.items[i].message;
    return NULL;
}

static void add_function(Parser *parser, SourceFunction function)
{
    add_numbered_name(parser, &parser->syntax->names, &function);
    VEC_PUSH(parser->arena, parser->syntax->functions, function);
}

/* Lists the definitions among these tokens, in which the parser found none. */
static void add_unparsed(Parser *parser, uint32_t start, uint32_t end)
{
    const SourceCode *code = parser->syntax->code;
    for (uint32_t id = code_token_from(code, start); id < code->tokens.count && code->tokens.items[id].start < end;
         id++) {
        const Token *token = &code->tokens.items[id];
        uint32_t heading = heading_of_body(code, id), offset = (uint32_t)code->tokens.items[heading].start;
        Slice name = token_text(code, heading);
        if (heading && !is_in_system_header(code, offset))
            add_function(parser,
                         (SourceFunction){.name = arena_printf(parser->arena, "%.*s", (int)name.size, name.data),
                                          .start = offset,
                                          .end = code->tokens.items[token->partner].end,
                                          .name_offset = offset,
                                          .obstacle = "it cannot be parsed"});
        id = token->partner > id ? token->partner : id;
    }
}

static void add_functions(Parser *parser)
{
    uint32_t parsed_to = 0;
    VEC_EACH (candidate, parser->candidates) {
        SourceFunction function = candidate->function;
        add_unparsed(parser, parsed_to, function.start);
        parsed_to = function.end;
        if (candidate->is_optional && !candidate->is_used)
            continue;
        function.is_replaceable |= has_name(&parser->weak_names, function.name);
        function.mention_count += has_name(&parser->hook_names, function.name);
        if (candidate->body.kind)
            function.body = build_tree(parser->arena, parser->syntax, candidate->body);
        function.obstacle = candidate->body.kind ? find_obstacle(parser, &function) : "it cannot be parsed";
        function.body = function.obstacle ? NULL : function.body;
        add_function(parser, function);
    }
    add_unparsed(parser, parsed_to, parser->syntax->code->size);
}

bool parse_code(Arena *arena, const SourceCode *code, const Compiler *compiler, Syntax *syntax, Error *err)
{
    *syntax = (Syntax){.code = code, .compiler = compiler};
    if (!load_libclang(err))
        return false;
    Words options = {0};
    struct CXUnsavedFile file = {UNIT_NAME, disguise_code(arena, code, compiler, &options), code->size};
    Parser parser = {.arena = arena, .syntax = syntax};
    /* The unit is never freed: the trees' cursors point into it, and the process is short. */
    CXTranslationUnit unit;
    setenv("LIBCLANG_NOTHREADS", "1", false); /* its own thread has a small stack */
    if (libclang.parseTranslationUnit2(libclang.createIndex(0, 0), UNIT_NAME, options.items, (int)options.count, &file,
                                       1, CXTranslationUnit_KeepGoing, &unit) == CXError_Success) {
        list_errors(&parser, unit);
        libclang.visitChildren(libclang.getTranslationUnitCursor(unit), add_declaration, &parser);
    }
    find_uses(&parser);
    add_functions(&parser);
    return true;
}

SourceFunction *find_function(const Syntax *syntax, const char *name)
{
    uint32_t index = key_find(&syntax->names, name, strlen(name));
    return index == NO_KEY ? NULL : &syntax->functions.items[index];
}
