#include "source/command.h"
#include "base/file.h"

#define HAVE_DECL_BASENAME 1
#include <fnmatch.h>
#include <libiberty/libiberty.h>

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

// clang-format off
static const char *const *const take_values = PATTERNS(
    "-[oxIDULlTuzeBAGhR]", "-M[FTQJ]", "-include", "-include-pch", "-imacros", "-isystem", "-iquote", "-idirafter",
    "-iprefix", "-iwithprefix", "-iwithprefixbefore", "-isysroot", "-imultilib", "-Xlinker", "-Xassembler",
    "-Xpreprocessor", "-Xclang", "-mllvm", "-target", "-arch", "--param", "-aux-info", "-dumpbase", "-dumpbase-ext",
    "-dumpdir", "--sysroot", "-specs", "--specs", "-wrapper", "-rpath", "-soname", "-Ttext", "-Tdata", "-Tbss",
    "--serialize-diagnostics", "-resource-dir", "--config", "--output", "--include", "--language", "--std",
    "--define-macro", "--undefine-macro", "--include-directory", "--library-directory", "--for-linker");

/* The first that matches holds. */
static const struct {
    Purpose purpose;
    const char *const *patterns;
} purposes[] = {
    {FOR_STAGE, PATTERNS("-c", "-S", "--compile", "--assemble")},
    {FOR_OUTPUT, PATTERNS("-o*", "--output", "--output=*")},
    {FOR_LANGUAGE, PATTERNS("-x*", "--language", "--language=*")},
    {FOR_DEPENDENCIES, PATTERNS("-MD", "-MMD", "-MP", "-M[FTQJ]*", "-Wp,-MD,*", "-Wp,-MMD,*")},
    {FOR_MESSAGES, PATTERNS("-v", "--verbose", "-H", "-P", "-C", "-CC", "-d[MDNIU]", "-save-temps*", "--save-temps*",
                            "--serialize-diagnostics", "-fdirectives-only", "-frewrite-includes")},
    {FOR_ALL, PATTERNS("-mllvm", "-masm=*", "-undef")},
    {FOR_TARGET, PATTERNS("-m*", "-target", "--target=*", "--sysroot*", "-isysroot*", "-specs*", "--specs*", "-B*",
                          "--gcc-*", "--config*", "-E[BL]", "-fshort-*", "-fcf-protection*", "-DINLAY_*")},
    {FOR_PREPROCESSOR, PATTERNS("-[DU]*", "-include*", "-imacros*", "--include*", "--*define-macro*", "-Wp,*", "-Xpreprocessor",
                                "-finput-charset=*")},
    {FOR_LINKER, PATTERNS("-[lLTuz]*", "-e", "-Wl,*", "-Xlinker", "--for-linker*", "--library-directory*", "-shared", "-rdynamic", "-rpath", "-soname")},
};
// clang-format on

static Purpose purpose_of(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(purposes); i++)
        if (matches_any(option, purposes[i].patterns))
            return purposes[i].purpose;
    return FOR_ALL;
}

static bool is_c(const Argument *input)
{
    return input->language ? matches_any(input->language, PATTERNS("c", "cpp-output"))
                           : matches_any(input->word, PATTERNS("*.[ci]"));
}

/* The compiler precompiles it, and does not link. */
static bool is_header(const Argument *input)
{
    return input->language ? matches_any(input->language, PATTERNS("*-header"))
                           : matches_any(input->word, PATTERNS("*.[hH]", "*.hh", "*.h[px+][px+]"));
}

/* Such programs would leave profiles all over the build folder. */
static bool tests_the_compiler(const char *source)
{
    return matches_any(source, PATTERNS("conftest.c", "*/CMakeScratch/*", "*/CMakeTmp/*", "*CMakeCCompiler*.c",
                                        "*/meson-private/*", "/dev/null"));
}

static void take_argument(Command *command, Argument *argument, const char **language)
{
    const char *word = argument->word, *joined = word[1] == '-' ? word + strcspn(word, "=") + 1 : word + 2;
    if (*word != '-' || !word[1]) {
        argument->language = *language;
        argument->purpose = is_c(argument) ? C_SOURCE : OTHER_INPUT;
        command->input_count++;
        command->header_count += is_header(argument);
        command->source_count += argument->purpose == C_SOURCE;
        command->makes_no_code |= argument->purpose == C_SOURCE && tests_the_compiler(word);
        return;
    }
    argument->purpose = purpose_of(word);
    if (argument->purpose == FOR_OUTPUT)
        command->output = argument->value ? argument->value : joined;
    if (argument->purpose == FOR_LANGUAGE)
        *language = argument->value ? argument->value : joined;
    if (*language && strcmp(*language, "none") == 0)
        *language = NULL;
    if (argument->purpose == FOR_STAGE && matches_any(word, PATTERNS("-S", "--assemble")))
        command->stage = "-S";
    else if (argument->purpose == FOR_STAGE && !command->stage)
        command->stage = "-c";
    command->makes_no_code |=
        matches_any(word, PATTERNS("-E", "--preprocess", "-M", "-MM", "-fsyntax-only", "-###", "--analyze", "-print-*",
                                   "--print-*", "--version", "--help*", "-run"));
}

static bool precedes_compiler(const char *word)
{
    return matches_any(basename(word), PATTERNS("ccache", "sccache", "distcc", "icecc", "env", "nice", "time")) ||
           word[strcspn(word, "/=")] == '=';
}

/* gcc refuses that, but could not see it in a command that has objects in place of the sources. */
static bool overwrites_a_source(const Command *command)
{
    VEC_EACH (argument, command->arguments)
        if (argument->purpose == C_SOURCE && command->output && file_is_same(command->output, argument->word))
            return true;
    return false;
}

Command read_command(Arena *arena, char **words)
{
    Command command = {0};
    while (words[1] && precedes_compiler(*words))
        VEC_PUSH(arena, command.compiler, *words++);
    VEC_PUSH(arena, command.compiler, *words);
    int count = countargv(words);
    for (int i = 1; i < count; i++)
        command.has_response_file |= *words[i] == '@';
    expandargv(&count, &words);
    const char *language = NULL;
    for (int i = 1; i < count; i++) {
        Argument argument = {.word = words[i]};
        if (matches_any(words[i], take_values) && !(argument.value = words[++i])) {
            command.makes_no_code = true; /* the compiler will say what is missing */
            break;
        }
        take_argument(&command, &argument, &language);
        VEC_PUSH(arena, command.arguments, argument);
    }
    command.makes_no_code |=
        command.input_count == command.header_count || (command.stage && command.output && command.source_count > 1);
    command.overwrites_a_source = overwrites_a_source(&command);
    return command;
}

bool has_option(const Command *command, const char *pattern)
{
    VEC_EACH (argument, command->arguments)
        if (argument->purpose < C_SOURCE && fnmatch(pattern, argument->word, 0) == 0)
            return true;
    return false;
}

void add_argument(Arena *arena, Words *words, const Argument *argument)
{
    VEC_PUSH(arena, *words, argument->word);
    if (argument->value)
        VEC_PUSH(arena, *words, argument->value);
}

Words words_for(Arena *arena, const Command *command, unsigned purposes)
{
    Words words = {0};
    add_words(arena, &words, command->compiler.items, command->compiler.count);
    VEC_EACH (argument, command->arguments)
        if (argument->purpose & purposes)
            add_argument(arena, &words, argument);
    return words;
}

const char *stem_of(Arena *arena, const Argument *source)
{
    const char *name = basename(source->word), *dot = strrchr(name, '.');
    return arena_printf(arena, "%.*s", (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}
