/* plain.c: markers become #line, and the system's headers are cut down to what the program uses.
 *
 * Those headers are where a compiler's own words are: its types, its attributes and its inline functions. Little of
 * that is needed. A declaration stays if something that stays mentions a name that it declares, and a function's
 * declaration loses the attributes that are only hints. */
#include "source/plain.h"
#include "source/unit.h"

typedef struct {
    uint32_t first, end; /* tokens */
    bool is_system, is_kept;
} Declaration;

typedef struct {
    uint32_t declaration, next; /* the second is an index plus 1 */
} Declarer;

typedef struct {
    Arena *arena;
    const SourceCode *code;
    VEC(Declaration) declarations;
    Keys names;
    VEC(uint32_t) first_declarers; /* for each name: an index plus 1 */
    VEC(Declarer) declarers;
    char *text;
} Pruner;

static const char *const attribute_words[] = {"__attribute__", "__attribute", NULL};
static const char *const tag_words[] = {"struct", "union", "enum", NULL};

static uint32_t end_of_declaration(const SourceCode *code, uint32_t id)
{
    for (; id + 1 < code->tokens.count && !token_is(code, id, ";"); id++) {
        bool is_body = heading_of_body(code, id);
        id = code->tokens.items[id].partner > id ? code->tokens.items[id].partner : id;
        if (is_body)
            break;
    }
    return id + 1;
}

static void add_declarer(Pruner *pruner, uint32_t token)
{
    Slice name = token_text(pruner->code, token);
    uint32_t index = key_number(pruner->arena, &pruner->names, name.data, name.size);
    if (index == pruner->first_declarers.count)
        VEC_PUSH(pruner->arena, pruner->first_declarers, 0);
    VEC_PUSH(pruner->arena, pruner->declarers,
             (Declarer){(uint32_t)pruner->declarations.count, pruner->first_declarers.items[index]});
    pruner->first_declarers.items[index] = (uint32_t)pruner->declarers.count;
}

/* A name that is declared ends a declarator, or is a tag with a body, or an enumerator. Too many do no harm. */
static void find_declared(Pruner *pruner, uint32_t first, uint32_t end)
{
    static const char *const after_name[] = {";", ",", "=", "(", ")", "[", "{", "}", "__attribute__", "__asm__", NULL};
    static const char *const keywords[] = {"struct", "union",  "enum",          "void",    "int",
                                           "char",   "long",   "unsigned",      "double",  "float",
                                           "const",  "extern", "__attribute__", "__asm__", NULL};
    const SourceCode *code = pruner->code;
    for (uint32_t id = first; id < end; id++) {
        bool is_parameters = token_is(code, id, "(") && !token_is(code, id + 1, "*") && id > first;
        if (token_is(code, id, "[") || is_parameters || heading_of_body(code, id))
            id = code->tokens.items[id].partner > id ? code->tokens.items[id].partner : id;
        else if (token_is_word(code, id) && token_is_among(code, id + 1, after_name) &&
                 !token_is_among(code, id, keywords))
            add_declarer(pruner, id);
        else if (token_is_among(code, id, tag_words) && token_is_word(code, id + 1) && token_is(code, id + 2, ";"))
            add_declarer(pruner, id + 1);
        if (token_is(code, id, "{") && !token_is(code, id - 1, "enum") && !token_is(code, id - 2, "enum")) {
            for (uint32_t close = code->tokens.items[id].partner; id < close; id++)
                if (token_is(code, id + 1, "{") ||
                    token_is(code, id, "enum")) /* members are not declared, but these are */
                    find_declared(pruner, id, token_is(code, id, "enum") ? end_of_declaration(code, id) : id + 1);
        }
    }
}

static void keep(Pruner *pruner, Declaration *declaration)
{
    declaration->is_kept = true;
    for (uint32_t id = declaration->first; id < declaration->end; id++) {
        Slice word = token_text(pruner->code, id);
        uint32_t name = key_find(&pruner->names, word.data, word.size);
        if (name >= pruner->first_declarers.count)
            continue;
        for (uint32_t at = pruner->first_declarers.items[name]; at; at = pruner->declarers.items[at - 1].next) {
            Declaration *needed = &pruner->declarations.items[pruner->declarers.items[at - 1].declaration];
            if (!needed->is_kept)
                keep(pruner, needed);
        }
    }
}

static void erase(Pruner *pruner, uint32_t first, uint32_t end)
{
    for (const Token *token = &pruner->code->tokens.items[first]; token < &pruner->code->tokens.items[end]; token++)
        blank_out(pruner->text + token->start, token->end - token->start);
}

static void erase_hints(Pruner *pruner, const Declaration *declaration)
{
    static const char *const hints[] = {"__nothrow__",
                                        "__nonnull__",
                                        "__malloc__",
                                        "__access__",
                                        "__alloc_size__",
                                        "__alloc_align__",
                                        "__warn_unused_result__",
                                        "__pure__",
                                        "__const__",
                                        "__format__",
                                        "__returns_nonnull__",
                                        "__deprecated__",
                                        NULL};
    const SourceCode *code = pruner->code;
    for (uint32_t id = declaration->first; id < declaration->end; id++)
        if (token_is_among(code, id, attribute_words) && token_is_among(code, id + 3, hints))
            erase(pruner, id, code->tokens.items[id + 1].partner + 1);
        else if (token_is(code, id, "__restrict") || token_is(code, id, "__extension__"))
            erase(pruner, id, id + 1);
}

static void prune(Pruner *pruner)
{
    const SourceCode *code = pruner->code;
    for (uint32_t first = 0, end; first + 1 < code->tokens.count; first = end) {
        end = end_of_declaration(code, first);
        const TextFile *file =
            &code->files.items[code_line_at(code, (uint32_t)code->tokens.items[end - 1].start)->file];
        Declaration declaration = {first, end, file->is_system && strcmp(file->name, "<inlay>") != 0, false};
        if (declaration.is_system)
            find_declared(pruner, first, end);
        VEC_PUSH(pruner->arena, pruner->declarations, declaration);
    }
    VEC_EACH (declaration, pruner->declarations)
        if (!declaration->is_system)
            keep(pruner, declaration);
    VEC_EACH (declaration, pruner->declarations)
        if (!declaration->is_kept)
            erase(pruner, declaration->first, declaration->end);
        else if (declaration->is_system)
            erase_hints(pruner, declaration);
}

Slice plain_code(Arena *arena, const SourceCode *code)
{
    Pruner pruner = {arena, code, .text = arena_copy(arena, code->bytes, (size_t)code->size + 1)};
    prune(&pruner);
    Buffer out = {.arena = arena};
    TextLine expected = {0};
    VEC_EACH (line, code->lines) {
        const char *text = pruner.text + line->start, *start = text + strspn(text, " \t");
        bool is_definition = has_prefix(start, "#define") || has_prefix(start, "#undef");
        if (line->kind == LINE_MARKER || is_definition || !*start || *start == '\n')
            continue;
        const TextFile *file = &code->files.items[line->file];
        if (line->line && (line->line != expected.line || line->file != expected.file))
            put_code(&out, "#line %u %s\n", line->line, quoted(arena, file->name));
        expected = (TextLine){.file = line->file, .line = line->line + 1};
        put_code(&out, "%.*s\n", (int)strcspn(text, "\n"), text);
    }
    return buffer_slice(&out);
}
