#include "source/compiler.h"

#include <fnmatch.h>

const char *const port_names[PORT_COUNT] = {"linux", "kernel", "cortex-m", "stdio", "custom", "formula"};

/* Each answer is a string, which no macro of the user's can disturb. Those with a dash are options for libclang. */
#define IF(condition, answer) "#if " condition "\n\"" answer "\"\n#endif\n"
#define TARGET(condition, triple) IF(condition, "--target=" triple)

// clang-format off
const char compiler_questions[] =
    "#ifdef __GNUC__\n#pragma GCC system_header\n#endif\n"
    "\"inlay asks\"\n"
    IF("defined __GNUC__ && !defined __TINYC__", "gnu")
    "#ifdef __VERSION__\n__VERSION__\n#endif\n"
    IF("defined __clang__", "clang")
    IF("defined __cplusplus", "c++")
    IF("defined __x86_64__ && defined __LP64__ && (__GNUC__ >= 9 || __clang_major__ >= 9)", "x86-64")
    IF("defined __PIC__ && !defined __PIE__", "shared")
    IF("defined _OPENMP || defined _OPENACC", "openmp")
    IF("defined __linux__", "linux")
    IF("defined __KERNEL__", "kernel")
    IF("defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 77", "cortex-m")
    IF("defined __SIZEOF_POINTER__ && __SIZEOF_POINTER__ < 8", "narrow")
    TARGET("defined __x86_64__ && defined __LP64__", "x86_64-linux-gnu")
    TARGET("defined __i386__", "i686-linux-gnu")
    TARGET("defined __aarch64__", "aarch64-linux-gnu")
    TARGET("defined __arm__", "armv7-none-eabi")
    TARGET("defined __riscv && __riscv_xlen == 64", "riscv64-linux-gnu")
    TARGET("defined __riscv && __riscv_xlen == 32", "riscv32-linux-gnu")
    TARGET("defined __powerpc64__", "powerpc64le-linux-gnu")
    IF("defined __CHAR_UNSIGNED__", "-funsigned-char")
    IF("!defined __CHAR_UNSIGNED__", "-fsigned-char")
    IF("defined __ARM_SIZEOF_MINIMAL_ENUM && __ARM_SIZEOF_MINIMAL_ENUM == 1", "-fshort-enums")
    IF("defined __SIZEOF_WCHAR_T__ && __SIZEOF_WCHAR_T__ == 2", "-fshort-wchar")
    IF("defined __AVX__", "-mavx")
    IF("!defined __STRICT_ANSI__", "-std=gnu17")
    IF("defined __STRICT_ANSI__", "-std=c17")
    IF("!defined __STDC_VERSION__ && !defined __STRICT_ANSI__", "-std=gnu89")
    IF("!defined __STDC_VERSION__ && defined __STRICT_ANSI__", "-std=c89")
    IF("defined __STDC_VERSION__ && __STDC_VERSION__ > 201710L && (defined __clang__ || __GNUC__ > 12)", "-std=gnu2x")
    "\"inlay has asked\"\n";
// clang-format on

bool matches_any(const char *word, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, word, 0) != 0)
        patterns++;
    return *patterns;
}

static bool has_word(const Words *words, const char *wanted)
{
    VEC_EACH (word, *words)
        if (strcmp(*word, wanted) == 0)
            return true;
    return false;
}

static bool holds(const char *line, size_t size, const char *part)
{
    return memmem(line, size, part, strlen(part));
}

/* Drops the lines of the answers, the markers that name the header, and the marker that leads back from it. */
static Words cut_answers(Arena *arena, Buffer *output, const char *header)
{
    Words answers = {0};
    char *text = (char *)output->data, *kept = text, *at = text, *end = text + output->size;
    if (!holds(text, output->size, "\"inlay has asked\""))
        return answers;
    const char *name = strrchr(header, '/');
    enum { BEFORE, WITHIN, AFTER, DONE } stage = BEFORE;
    while (stage != DONE && at < end) {
        char *line = at, *newline = memchr(at, '\n', (size_t)(end - at));
        at = newline ? newline + 1 : end;
        size_t size = (size_t)(at - line);
        if (stage == BEFORE && (holds(line, size, name) || holds(line, size, "\"inlay asks\"")))
            stage = WITHIN;
        if (stage == BEFORE)
            kept = (char *)memmove(kept, line, size) + size;
        else if (holds(line, size, "\"inlay has asked\""))
            stage = AFTER;
        else if (*line == '"')
            VEC_PUSH(arena, answers, arena_printf(arena, "%.*s", (int)strcspn(line + 1, "\""), line + 1));
        else if (stage == AFTER && *line == '#' && !holds(line, size, name))
            stage = DONE, at = holds(line, size, "\" 2") ? at : line;
    }
    memmove(kept, at, (size_t)(end - at));
    output->size -= (size_t)(at - kept);
    return answers;
}

Compiler take_answers(Arena *arena, Buffer *output, const char *header)
{
    Words answers = cut_answers(arena, output, header);
    Compiler compiler = {.answers = answers,
                         .is_gnu = has_word(&answers, "gnu"),
                         .is_clang = has_word(&answers, "clang"),
                         .is_cplusplus = has_word(&answers, "c++"),
                         .is_x86_64 = has_word(&answers, "x86-64"),
                         .is_shared = has_word(&answers, "shared"),
                         .has_openmp = has_word(&answers, "openmp"),
                         .port = has_word(&answers, "kernel")     ? PORT_KERNEL
                                 : has_word(&answers, "linux")    ? PORT_LINUX
                                 : has_word(&answers, "cortex-m") ? PORT_CORTEX_M
                                                                  : PORT_STDIO};
    VEC_EACH (answer, answers) {
        compiler.has_known_sizes |= strstr(*answer, "--target=") != NULL;
        if (**answer == '-')
            VEC_PUSH(arena, compiler.parser_options, *answer);
    }
    if (!compiler.has_known_sizes && has_word(&answers, "narrow"))
        VEC_PUSH(arena, compiler.parser_options, "--target=riscv32-linux-gnu");
    return compiler;
}
