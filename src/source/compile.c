/* compile.c: one source, from the user's file to the output, with the messages that it would get without Inlay.
 *
 * gcc and clang check the original with -fsyntax-only while libclang parses. That is quick, and gives the dependency
 * file and nearly all messages. gcc has some warnings that come only as it optimises: if the instrumented text draws
 * one, the original is compiled in full for its wording. Any other compiler always does that. */
#include "source/wrapper.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    Workshop *shop;
    const WrapperOptions *options;
    SourceJob job;
    const char *output;
    const char *messages; /* from the check; NULL once the user has had them */
} Compilation;

static const char *stage_of(const Compilation *compilation)
{
    return compilation->shop->command->stage ? compilation->shop->command->stage : "-c";
}

/* When the command links, clang would complain of the options that are for the linker. */
static Words original_words(const Compilation *compilation, unsigned purposes)
{
    Workshop *shop = compilation->shop;
    const Argument *source = compilation->job.source;
    Words words = words_for(shop->arena, shop->command,
                            FOR_COMPILING | FOR_MESSAGES | (shop->command->stage ? FOR_LINKER : 0) | purposes);
    if (compilation->job.compiler.is_clang && !shop->command->stage)
        VEC_PUSH(shop->arena, words, "-Qunused-arguments");
    if (source->language)
        ADD_WORDS(shop->arena, &words, "-x", source->language);
    VEC_PUSH(shop->arena, words, source->word);
    return words;
}

static CompilerRun start_check(const Compilation *compilation)
{
    Workshop *shop = compilation->shop;
    Words words = original_words(compilation, FOR_DEPENDENCIES | FOR_STAGE | FOR_OUTPUT);
    VEC_PUSH(shop->arena, words, "-fsyntax-only");
    if (compilation->job.compiler.is_clang && has_option(shop->command, "-ftime-trace*"))
        VEC_PUSH(shop->arena, words, "-Qunused-arguments");
    if (isatty(STDERR_FILENO) && !has_option(shop->command, "-f*color*") &&
        !has_option(shop->command, "-fdiagnostics-*"))
        VEC_PUSH(shop->arena, words, "-fdiagnostics-color=always");
    return start_compiler(shop, words, KEEP_MESSAGES);
}

static int compile_original(Compilation *compilation, const char *output)
{
    Words words = original_words(compilation, output == compilation->output ? FOR_DEPENDENCIES : 0);
    ADD_WORDS(compilation->shop->arena, &words, stage_of(compilation), "-o", output);
    compilation->messages = NULL;
    return run_compiler(compilation->shop, words, SHOW_MESSAGES);
}

/* Side files, such as split debug information, are named after the object, which is temporary if the command links. */
static void place_side_files(const Compilation *compilation, Words *words)
{
    Workshop *shop = compilation->shop;
    const Command *command = shop->command;
    const Compiler *compiler = &compilation->job.compiler;
    if (command->stage || !compiler->is_gnu || has_option(command, "-dump*"))
        return;
    if (compiler->is_clang && has_option(command, "-gsplit-dwarf*"))
        VEC_PUSH(shop->arena, *words, "-gno-split-dwarf");
    const char *program = command->output ? command->output : "a",
               *stem = stem_of(shop->arena, compilation->job.source);
    bool is_namesake = command->input_count == 1 && strcmp(basename(program), stem) == 0;
    const char *base = arena_printf(shop->arena, "%s%s", *program == '/' ? "" : "./", program);
    if (!compiler->is_clang)
        ADD_WORDS(shop->arena, words, "-dumpbase", is_namesake ? base : arena_printf(shop->arena, "%s-%s", base, stem));
}

static int compile_text(Compilation *compilation, Slice text, const char **messages)
{
    /* Probes draw these, and the check has given those that the original deserves, but for the last. */
    static const char *const quiet[] = {"-Wno-error",
                                        "-Wno-sequence-point",
                                        "-Wno-unused-variable",
                                        "-Wno-shadow",
                                        "-Wno-declaration-after-statement",
                                        "-Wno-misleading-indentation",
                                        "-Wno-switch-unreachable",
                                        "-Wno-pedantic",
                                        "-Wno-implicit-fallthrough"};
    Workshop *shop = compilation->shop;
    const Compiler *compiler = &compilation->job.compiler;
    const char *path = write_new_file(shop, compiler->is_gnu ? "instrumented.i" : "instrumented.c", text);
    if (!path)
        return OWN_FAILURE;
    Words words = words_for(shop->arena, shop->command, FOR_ALL | FOR_TARGET);
    if (compilation->messages && !compiler->is_clang)
        add_words(shop->arena, &words, quiet, COUNT_OF(quiet));
    else
        VEC_PUSH(shop->arena, words, "-w");
    place_side_files(compilation, &words);
    ADD_WORDS(shop->arena, &words, stage_of(compilation), path, "-o", compilation->output);
    CompilerRun run = start_compiler(shop, words, KEEP_MESSAGES);
    int status = wait_for_compiler(run);
    *messages = messages_of(shop, run);
    return status;
}

/* Each warning names the option that controls it. */
static bool says_more(const char *messages, const char *known)
{
    for (const char *at = messages; (at = strstr(at, "[-W")); at++) {
        char option[64];
        (void)snprintf(option, sizeof option, "%.*s", (int)strcspn(at + 3, "=]\n"), at + 3);
        if (!strstr(known, option))
            return true;
    }
    return *messages && !*known;
}

/* The line of the messages that names a line of the function, or NULL. */
static const char *complaint_about(Arena *arena, const SourceCode *code, const SourceFunction *function,
                                   const char *messages)
{
    const TextLine *last = code_line_at(code, function->end);
    for (const TextLine *line = code_line_at(code, function->start); line <= last; line++) {
        const char *found =
            strstr(messages, arena_printf(arena, "%s:%u:", code->files.items[line->file].name, line->line));
        if (found && line->kind == LINE_OF_CODE)
            return found;
    }
    return NULL;
}

/* Blames the functions that the messages name; or, if there are none or `blames_all`, all. False if none was left. */
static bool blame_functions(SourceJob *job, Arena *arena, const char *messages, bool blames_all)
{
    bool has_blamed = false;
    VEC_EACH (function, job->syntax.functions) {
        const char *complaint = function->obstacle ? NULL
                                : blames_all       ? messages
                                                   : complaint_about(arena, &job->code, function, messages);
        if (complaint)
            function->obstacle =
                arena_printf(arena, "with probes, the compiler says: %.*s", (int)strcspn(complaint, "\n"), complaint);
        has_blamed |= complaint != NULL;
    }
    return has_blamed || (!blames_all && blame_functions(job, arena, messages, true));
}

static bool was_interrupted(int status)
{
    return status == OWN_FAILURE || WIFSIGNALED(status);
}

static int compile_instrumented(Compilation *compilation, Slice text)
{
    enum { MOST_GUESSES = 4 };
    Workshop *shop = compilation->shop;
    const char *messages = "";
    int status = compile_text(compilation, text, &messages);
    if (!was_interrupted(status) && compilation->messages && (status || says_more(messages, compilation->messages))) {
        /* After a failure it is tried with the real output, which may be what is wrong. */
        int original_status = compile_original(compilation, status ? compilation->output : new_path(shop, "original"));
        if (original_status)
            return original_status;
        if (status)
            status = compile_text(compilation, text, &messages);
    }
    for (int guesses = 0; status && !was_interrupted(status); guesses++) {
        if (!blame_functions(&compilation->job, shop->arena, messages, guesses >= MOST_GUESSES)) {
            error_set(shop->err,
                      "%s: the compiler accepts this file, but not once it is preprocessed; leave it out with "
                      "--exclude, or use --emit-source. It says:\n%.2000s",
                      compilation->job.source->word, messages);
            return OWN_FAILURE;
        }
        text = instrument_unit(shop->arena, &compilation->job.syntax, &compilation->options->unit);
        status = compile_text(compilation, text, &messages);
    }
    return status;
}

/* A program's own objects get the runtime when it is linked. */
static bool can_carry_runtime(const Compilation *compilation)
{
    const Command *command = compilation->shop->command;
    const Compiler *compiler = &compilation->job.compiler;
    return command->stage && strcmp(command->stage, "-c") == 0 && compiler->is_gnu && compiler->port == PORT_LINUX &&
           !has_option(command, "-flto*") && !has_option(command, "-emit-llvm");
}

static int finish_output(const Compilation *compilation, int status)
{
    struct stat file;
    if (compilation->messages)
        (void)fputs(compilation->messages, stderr);
    if (stat(compilation->output, &file) != 0 || !S_ISREG(file.st_mode))
        return status;
    if (!status && can_carry_runtime(compilation))
        status = add_runtime_to_object(compilation->shop, &compilation->job.compiler, compilation->output);
    if (status)
        unlink(compilation->output);
    return status;
}

int compile_source(Workshop *shop, const WrapperOptions *options, const Argument *source, const char *output)
{
    Compilation compilation = {shop, options, {.source = source}, output, NULL};
    SourceJob *job = &compilation.job;
    int status = preprocess(shop, options, job, KEEP_MESSAGES);
    if (was_interrupted(status))
        return status;
    if (status && !(status = compile_original(&compilation, output))) {
        unlink(output);
        error_set(shop->err, "%s: the compiler does not take '-E -include FILE' for this file; use --emit-source",
                  source->word);
        return OWN_FAILURE;
    }
    if (status || job->compiler.is_cplusplus)
        return status ? status : compile_original(&compilation, output);

    bool checks_quickly = job->compiler.is_gnu && !has_option(shop->command, "-*save-temps*");
    CompilerRun check = checks_quickly ? start_check(&compilation) : (CompilerRun){0};
    bool is_parsed = parse_code(shop->arena, &job->code, &job->compiler, &job->syntax, shop->err);
    Slice text = is_parsed ? instrument_unit(shop->arena, &job->syntax, &options->unit) : (Slice){0};
    bool is_checked = wait_for_compiler(check) == 0;
    if (!is_parsed)
        return OWN_FAILURE;
    if (is_checked && text.size)
        compilation.messages = messages_of(shop, check);
    else if ((status = compile_original(&compilation, output)) || !text.size)
        return status;
    status = compile_instrumented(&compilation, text);
    report_obstacles(options, job);
    return finish_output(&compilation, status);
}
