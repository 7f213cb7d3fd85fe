/* text.c: one pass finds the lines, the markers and the tokens. It accepts any bytes; judging them is for the parser.
 */
#include "source/text.h"
#include "base/sorted.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    Arena *arena;
    SourceCode code;
    uint32_t file, next_line;
    VEC(uint32_t) open_brackets;
} Scanner;

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte == '\\' || byte & 0x80;
}

static const char *after_quoted(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++)
        at += *at == '\\' && at[1];
    return at + (*at == quote);
}

static uint32_t number_file(Scanner *in, const char *name, bool is_system)
{
    uint32_t file = key_number(in->arena, &in->code.file_keys, name, strlen(name));
    if (file == in->code.files.count) {
        char *path = realpath(name, NULL);
        VEC_PUSH(in->arena, in->code.files,
                 (TextFile){arena_printf(in->arena, "%s", name), arena_printf(in->arena, "%s", path ? path : name),
                            is_system || (path && strstr(path, "/usr/include/") == path)});
        free(path);
    }
    return file;
}

static const char *unquote(Arena *arena, const char *at, const char *end)
{
    Buffer name = {.arena = arena};
    while (++at < end - 1) {
        unsigned byte = (uint8_t)*at;
        if (byte == '\\' && isdigit((unsigned char)*++at)) {
            byte = (unsigned)strtoul((char[]){at[0], at[1], at[2], 0}, NULL, 8);
            at += 2;
        } else if (byte == '\\') {
            byte = *at == 'n' ? '\n' : *at == 't' ? '\t' : (uint8_t)*at;
        }
        put_u8(&name, byte);
    }
    put_u8(&name, 0);
    return (const char *)name.data;
}

/* A marker is `# 12 "name" flags` or `#line 12 "name"`. The flag 3 also marks a system macro within the user's own
 * line, so it counts only where a file is first named. */
static bool read_marker(Scanner *in, const char *at)
{
    at += strspn(at, "# \t");
    at += has_prefix(at, "line") ? strlen("line") : 0;
    at += strspn(at, " \t");
    if (!isdigit((unsigned char)*at))
        return false;
    char *rest;
    in->next_line = (uint32_t)strtoul(at, &rest, 10);
    at = rest + strspn(rest, " \t");
    if (*at == '"') {
        const char *flags = after_quoted(at);
        Arena scratch = {0};
        in->file = number_file(in, unquote(&scratch, at, flags), memchr(flags, '3', strcspn(flags, "\n")));
        arena_free(&scratch);
    }
    return true;
}

/* Gives where the line's tokens start. */
static const char *start_line(Scanner *in, const char *at, bool is_in_comment)
{
    TextLine line = {(uint64_t)(at - in->code.bytes), in->file, in->next_line++, LINE_OF_CODE};
    at += strspn(at, " \t");
    if (*at == '#' && !is_in_comment) {
        line.kind = read_marker(in, at) ? LINE_MARKER : LINE_DIRECTIVE;
        at += strcspn(at, "\n");
    }
    VEC_PUSH(in->arena, in->code.lines, line);
    return at;
}

static const char *skip_comment(Scanner *in, const char *at)
{
    if (at[1] == '/')
        return at + strcspn(at, "\n");
    for (at += 2; *at && !(at[0] == '*' && at[1] == '/'); at++)
        if (*at == '\n')
            start_line(in, at + 1, true);
    return *at ? at + 2 : at;
}

static const char *add_token(Scanner *in, const char *start)
{
    const char *end = *start == '"' || *start == '\'' ? after_quoted(start) : start + 1;
    while (is_word_byte(*start) && is_word_byte(*end))
        end++;
    uint32_t index = (uint32_t)in->code.tokens.count, partner = index;
    if (strchr("([{", *start)) {
        VEC_PUSH(in->arena, in->open_brackets, index);
    } else if (strchr(")]}", *start) && in->open_brackets.count) {
        partner = in->open_brackets.items[--in->open_brackets.count];
        in->code.tokens.items[partner].partner = index;
    }
    VEC_PUSH(in->arena, in->code.tokens,
             (Token){(uint64_t)(start - in->code.bytes), (uint32_t)(end - in->code.bytes), partner});
    return end;
}

SourceCode scan_code(Arena *arena, Slice bytes, const char *name)
{
    Scanner in = {arena, {.bytes = (const char *)bytes.data, .size = (uint32_t)bytes.size}, .next_line = 1};
    in.file = number_file(&in, name, false);
    in.code.files.items->is_system = false;
    for (const char *at = start_line(&in, in.code.bytes, false); at < in.code.bytes + bytes.size;) {
        if (*at == '\n')
            at = start_line(&in, at + 1, false);
        else if (*at == '/' && (at[1] == '*' || at[1] == '/'))
            at = skip_comment(&in, at);
        else if (!*at || isspace((unsigned char)*at))
            at++;
        else
            at = add_token(&in, at);
    }
    Token last = {in.code.size, in.code.size, (uint32_t)in.code.tokens.count};
    VEC_PUSH(arena, in.code.tokens, last);
    return in.code;
}

const TextLine *code_line_at(const SourceCode *code, uint32_t offset)
{
    return &code->lines.items[VEC_COUNT_BELOW(code->lines, (uint64_t)offset + 1) - 1];
}

Slice code_line_text(const SourceCode *code, const TextLine *line)
{
    uint64_t end = line == &VEC_LAST(code->lines) ? code->size : line[1].start;
    return (Slice){(const uint8_t *)code->bytes + line->start, end - line->start};
}

uint32_t code_token_from(const SourceCode *code, uint32_t offset)
{
    return (uint32_t)VEC_COUNT_BELOW(code->tokens, offset);
}

uint32_t code_end_before(const SourceCode *code, uint32_t offset)
{
    return code->tokens.items[code_token_from(code, offset) - 1].end;
}

Slice token_text(const SourceCode *code, uint32_t token)
{
    if (token >= code->tokens.count)
        return (Slice){(const uint8_t *)"", 0};
    const Token *found = &code->tokens.items[token];
    return (Slice){(const uint8_t *)code->bytes + found->start, found->end - found->start};
}

bool token_is(const SourceCode *code, uint32_t token, const char *spelling)
{
    Slice text = token_text(code, token);
    return *text.data == (uint8_t)*spelling && text.size == strlen(spelling) &&
           memcmp(text.data, spelling, text.size) == 0;
}

bool token_is_among(const SourceCode *code, uint32_t token, const char *const *spellings)
{
    while (*spellings && !token_is(code, token, *spellings))
        spellings++;
    return *spellings;
}

bool token_is_word(const SourceCode *code, uint32_t token)
{
    char first = (char)*token_text(code, token).data;
    return is_word_byte(first) && !isdigit((unsigned char)first);
}

bool token_is_attribute(const SourceCode *code, uint32_t token)
{
    static const char *const keywords[] = {"__attribute__", "__attribute", NULL};
    static const char *const spaces[] = {"gnu", "__gnu__", NULL};
    if (token_is(code, token - 1, ":") && token_is(code, token - 2, ":"))
        return token_is_among(code, token - 3, spaces);
    uint32_t before = token - 1;
    while (token_is(code, before, ",")) { /* back over an earlier attribute, with its arguments */
        before--;
        if (token_is(code, before, ")"))
            before = code->tokens.items[before].partner - 1;
        before -= token_is_word(code, before);
    }
    return token_is(code, before, "(") && token_is(code, before - 1, "(") && token_is_among(code, before - 2, keywords);
}

bool code_has_pragma(const SourceCode *code, uint32_t start, uint32_t end, const char *word)
{
    for (const TextLine *line = code_line_at(code, start); line <= &VEC_LAST(code->lines) && line->start < end;
         line++) {
        const char *at = code->bytes + line->start;
        at += strspn(at, "# \t");
        if (line->kind != LINE_DIRECTIVE || !has_prefix(at, "pragma"))
            continue;
        at += strlen("pragma");
        if (has_prefix(at + strspn(at, " \t"), word))
            return true;
    }
    return false;
}

const char *quoted(Arena *arena, const char *text)
{
    Buffer out = {.arena = arena};
    put_u8(&out, '"');
    for (; *text; text++) {
        if (strchr("\"\\\n", *text))
            put_u8(&out, '\\');
        put_u8(&out, *text == '\n' ? 'n' : (uint8_t)*text);
    }
    put_string(&out, "\"");
    return (const char *)out.data;
}

void blank_out(char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = bytes[i] == '\n' ? '\n' : ' ';
}
