/* wrapper.c: compile the C sources one by one, and leave all the rest of the command to the compiler. */
#include "source/wrapper.h"

#include <sys/wait.h>

static const char *output_for(Workshop *shop, const Argument *source)
{
    const Command *command = shop->command;
    const char *stem = stem_of(shop->arena, source);
    if (!command->stage)
        return new_path(shop, arena_printf(shop->arena, "%s.o", stem));
    static const char *const endings[2][2] = {{"o", "s"}, {"bc", "ll"}};
    const char *ending = endings[has_option(command, "-emit-llvm")][command->stage[1] == 'S'];
    return command->output ? command->output : arena_printf(shop->arena, "%s.%s", stem, ending);
}

/* Each input gets its own -x, since objects now stand where sources did. */
static void add_input(Arena *arena, Words *words, const Argument *input)
{
    if (input->language)
        ADD_WORDS(arena, words, "-x", input->language, input->word, "-x", "none");
    else
        VEC_PUSH(arena, *words, input->word);
}

static int link_program(Workshop *shop, const WrapperOptions *options, Words words)
{
    SourceJob empty = {0};
    const char *runtime;
    if (has_option(shop->command, "-r") || preprocess(shop, options, &empty, KEEP_MESSAGES) ||
        empty.compiler.port == PORT_KERNEL)
        return run_compiler(shop, words, SHOW_MESSAGES);
    int status = make_runtime_archive(shop, &empty.compiler, &runtime);
    if (status)
        return status;
    if (empty.compiler.is_clang && shop->command->source_count)
        VEC_PUSH(shop->arena, words, "-Qunused-arguments");
    VEC_PUSH(shop->arena, words, runtime);
    if (has_option(shop->command, "-nostdlib") && has_option(shop->command, "-lgcc")) /* the runtime may need it too */
        VEC_PUSH(shop->arena, words, "-lgcc");
    return run_compiler(shop, words, SHOW_MESSAGES);
}

int wrap_command(Workshop *shop, const WrapperOptions *options)
{
    Arena *arena = shop->arena;
    const Command *command = shop->command;
    Words rest = words_for(arena, command, 0);
    int failure = 0;
    VEC_EACH (argument, command->arguments) {
        if (argument->purpose == C_SOURCE) {
            if (strcmp(argument->word, "-") == 0) { /* it is read more than once */
                Buffer input = read_whole_file(arena, NULL);
                if (!(shop->input = write_new_file(shop, "input", buffer_slice(&input))))
                    return OWN_FAILURE;
            }
            const char *output = output_for(shop, argument);
            int status = compile_source(shop, options, argument, output);
            if (status == OWN_FAILURE || WIFSIGNALED(status))
                return status;
            failure = failure ? failure : status;
            if (!command->stage)
                VEC_PUSH(arena, rest, output);
        } else if (argument->purpose == OTHER_INPUT) {
            add_input(arena, &rest, argument);
        } else if (argument->purpose != FOR_LANGUAGE) {
            add_argument(arena, &rest, argument);
        }
    }
    if (!command->stage)
        return failure ? failure : link_program(shop, options, rest);
    int status = command->input_count > command->source_count ? run_compiler(shop, rest, SHOW_MESSAGES) : 0;
    return failure ? failure : status;
}
