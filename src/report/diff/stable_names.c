/* stable_names.c: clones are recognised before demangling, where C, C++ and Rust all spell them alike. */
#include "report/diff/stable_names.h"

#include <string.h>

/* The length of the ".N" at `text`, or 0. */
static size_t number_length(const char *text)
{
    size_t digits = *text == '.' ? strspn(text + 1, "0123456789") : 0;
    return digits ? 1 + digits : 0;
}

/* The length of one suffix, or 0. Most need a number, which keeps a Go function such as `main.part` whole. */
static size_t suffix_length(const char *text)
{
    static const struct {
        const char *word;
        bool needs_number;
    } suffixes[] = {
        {".constprop", true},   {".isra", true},   {".part", true},  {".lto_priv", true},    {".llvm", true},
        {".specialized", true}, {".__uniq", true}, {".cold", false}, {".localalias", false},
    };
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t word = strlen(suffixes[i].word), length = word;
        if (strncmp(text, suffixes[i].word, word) != 0)
            continue;
        while (number_length(text + length))
            length += number_length(text + length);
        return length > word || !suffixes[i].needs_number ? length : 0;
    }
    return 0;
}

const char *without_clone_suffixes(Arena *arena, const char *symbol)
{
    for (const char *dot = *symbol ? strchr(symbol + 1, '.') : NULL; dot; dot = strchr(dot + 1, '.')) {
        const char *end = dot;
        while (suffix_length(end))
            end += suffix_length(end);
        if (!*end)
            return arena_printf(arena, "%.*s", (int)(dot - symbol), symbol);
        dot = end > dot ? end - 1 : dot;
    }
    return symbol;
}

/* The ".so" in a library's file name, or NULL. */
static const char *library_ending(const char *name)
{
    for (const char *at = name; (at = strstr(at, ".so")); at++)
        if (!at[strlen(".so")] || number_length(at + strlen(".so")))
            return at;
    return NULL;
}

bool is_library(const char *path)
{
    return library_ending(basename(path));
}

const char *unversioned_name(Arena *arena, const char *path)
{
    const char *name = basename(path), *ending = library_ending(name);
    if (!ending)
        return name;
    const char *version = ending;
    while (version > name && strchr("0123456789.", version[-1]))
        version--;
    /* Without a dot it is part of the name, as in libpcre2-8.so and libpcre2-16.so. */
    bool has_version = version > name + 1 && version[-1] == '-' && memchr(version, '.', (size_t)(ending - version));
    return arena_printf(arena, "%.*s.so", (int)((has_version ? version - 1 : ending) - name), name);
}
