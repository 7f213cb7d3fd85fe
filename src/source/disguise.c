/* disguise.c: make another compiler's preprocessed output acceptable to libclang.
 *
 * The system's headers chose their words for that compiler. Only the parser sees the changes. */
#include "source/syntax.h"

uint32_t heading_of_body(const SourceCode *code, uint32_t token)
{
    static const char *const not_functions[] = {"__attribute__", "__attribute", "_Alignas", "sizeof", "return", NULL};
    if (!token || !token_is(code, token, "{") || !token_is(code, token - 1, ")"))
        return 0;
    uint32_t before = code->tokens.items[token - 1].partner - 1;
    return token_is_word(code, before) && !token_is_among(code, before, not_functions) ? before : 0;
}

/* They are never instrumented, and those of gcc's vector intrinsics are thousands of errors to clang. */
static void empty_system_functions(const SourceCode *code, char *copy)
{
    for (uint32_t id = 0; id < code->tokens.count; id++) {
        const Token *token = &code->tokens.items[id];
        if (token->partner <= id)
            continue;
        uint32_t heading = heading_of_body(code, id);
        if (heading &&
            code->files.items[code_line_at(code, (uint32_t)code->tokens.items[heading].start)->file].is_system)
            blank_out(copy + token->end, code->tokens.items[token->partner].start - token->end);
        id = token->partner;
    }
}

/* gcc's <stdatomic.h> applies built-in functions to atomic types, which clang allows only for plain ones. */
static void make_atomics_plain(const SourceCode *code, char *copy)
{
    for (uint32_t id = 0; id < code->tokens.count; id++)
        if (token_is(code, id, "_Atomic"))
            memcpy(copy + code->tokens.items[id].start, token_is(code, id + 1, "(") ? "typeof " : "       ",
                   sizeof "_Atomic" - 1);
}

static bool declares_float_types(const SourceCode *code)
{
    return strstr(code->bytes, "typedef float _Float32;");
}

bool has_disguised_type(const SourceCode *code, uint32_t start, uint32_t end)
{
    static const char *const narrowed[] = {"_Float128", "__float80", NULL};
    for (uint32_t id = code_token_from(code, start); code->tokens.items[id].start < end; id++)
        if (token_is_among(code, id, narrowed))
            return true;
    return false;
}

char *disguise_code(Arena *arena, const SourceCode *code, const Compiler *compiler, Words *options)
{
    static const char *const always[] = {"-xc",
                                         "-undef",
                                         "-nostdinc",
                                         "-w",
                                         "-Wno-everything",
                                         "-ferror-limit=0",
                                         "-fbracket-depth=2048",
                                         "-fno-spell-checking",
                                         "-fdollars-in-identifiers"};
    static const char *const for_gcc[] = {"-D__malloc__(...)=__malloc__", "-Dtypeof=__typeof__", "-D__float80=double"};
    static const char *const float_types[] = {"-D_Float32=float", "-D_Float64=double", "-D_Float32x=double",
                                              "-D_Float64x=long double", "-D_Float128=long double"};
    char *copy = arena_copy(arena, code->bytes, (size_t)code->size + 1);
    VEC_EACH (line, code->lines)
        if (line->kind == LINE_MARKER ||
            (line->kind == LINE_DIRECTIVE &&
             !code_has_pragma(code, (uint32_t)line->start, (uint32_t)line->start + 1, "pack")))
            blank_out(copy + line->start, code_line_text(code, line).size);
    empty_system_functions(code, copy);
    if (!compiler->is_clang)
        make_atomics_plain(code, copy);

    add_words(arena, options, always, COUNT_OF(always));
    if (!compiler->is_clang)
        add_words(arena, options, for_gcc, COUNT_OF(for_gcc));
    if (!compiler->is_clang && !declares_float_types(code))
        add_words(arena, options, float_types, COUNT_OF(float_types));
    add_words(arena, options, compiler->parser_options.items, compiler->parser_options.count);
    return copy;
}
