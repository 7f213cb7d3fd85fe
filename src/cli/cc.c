/* cc.c: `inlay cc`. It ends as the compiler does. */
#include "abi/source.h"
#include "cli/common.h"
#include "report/filter.h"
#include "source/wrapper.h"
#include "tool/load.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_OF_SIGNAL = 128 };

static Strings includes, excludes;

static int print_help(void)
{
    (void)fputs("usage: inlay cc [OPTION...] [--] COMPILER [ARG...]\n\n"
                "Compile and link as COMPILER does, with probes in the C sources. The program writes\n"
                "a profile to $INLAY_PROFILE, or else to inlay.PID.prof.\n\n"
                "  -t, --tool TOOL        what to observe, then any ,key=value (default: count)\n"
                "      --include GLOB     instrument only the functions, files or modules that match\n"
                "      --exclude GLOB     do not instrument those\n"
                "      --module NAME      the module that these sources belong to (default: each its own)\n"
                "      --port PORT        where the program runs: linux, kernel, cortex-m, stdio or custom\n"
                "                         (default: as the compiler says)\n"
                "      --emit-source DIR  compile nothing, but write NAME.inlay.c for each source, and\n"
                "                         inlay_runtime.c, as plain C99; COMPILER only preprocesses\n"
                "  -v, --verbose          say why a function cannot be instrumented\n\n"
                "Tools:\n",
                stdout);
    for (size_t i = 0; source_tool(i); i++) {
        const InlayTool *tool = &source_tool(i)->definition;
        printf("  %-7s %s\n", tool->name, tool->summary);
        for (const InlayOption *option = tool->options; option && option->name; option++)
            printf("            %s=%s: %s\n", option->name, option->fallback ? option->fallback : "N", option->summary);
    }
    (void)fputs(
        "\nExample:\n  make CC='inlay cc -- gcc'\n  INLAY_PROFILE=app.prof ./app\n  inlay report app.prof --by line\n",
        stdout);
    return STATUS_OK;
}

static bool any_matches(const Strings *patterns, const char *function, const char *file, const char *module)
{
    return name_passes(patterns, function) || path_passes(patterns, file) || path_passes(patterns, module);
}

static bool is_selected(const char *function, const char *file, const char *module)
{
    return any_matches(&includes, function, file, module) &&
           !(excludes.count && any_matches(&excludes, function, file, module));
}

static void print_obstacle(const char *file, uint32_t line, const char *function, const char *obstacle)
{
    (void)fprintf(stderr, "inlay: %s:%u: '%s' is left unobserved: %s\n", file, line, function, obstacle);
}

static int choose_port(UnitOptions *options)
{
    for (options->port = 0; options->port < PORT_FORMULA; options->port++)
        if ((options->has_port = strcmp(optarg, port_names[options->port]) == 0))
            return GO_ON;
    return report_usage("cc", "unknown port '%s'", optarg);
}

static int choose_tool(Arena *arena, const char *request, UnitOptions *options)
{
    const char *name = arena_printf(arena, "%.*s", (int)strcspn(request, ","), request);
    for (size_t i = 0; (options->tool = source_tool(i)) && strcmp(options->tool->definition.name, name) != 0;)
        i++;
    if (!options->tool)
        return report_usage("cc", "there is no tool '%s' for source", name);
    Error err;
    Tool tool = {.definition = &options->tool->definition,
                 .identity = arena_printf(arena, SOURCE_TOOL_PREFIX "%s", name)};
    if (!configure_tool(arena, &tool, request + strlen(name), &err))
        return report_usage("cc", "%s", err.message);
    options->identity = tool.identity;
    if (options->tool != &source_formula)
        return GO_ON;
    if (options->is_plain || options->has_port)
        return report_usage(
            "cc", "'-t formula' is for Linux programs built by gcc or clang, without --port or --emit-source");
    options->has_port = true;
    options->port = PORT_FORMULA;
    return GO_ON;
}

static int read_options(Arena *arena, int argc, char **argv, WrapperOptions *options)
{
    static const struct option known[] = {
        {"tool", required_argument, NULL, 't'},
        {"include", required_argument, NULL, 'i'},
        {"exclude", required_argument, NULL, 'x'},
        {"module", required_argument, NULL, 'm'},
        {"port", required_argument, NULL, 'p'},
        {"emit-source", required_argument, NULL, 'e'},
        {"verbose", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *tool = "count";
    int status = GO_ON;
    for (int code; status == GO_ON && (code = getopt_long(argc, argv, "+:t:vh", known, NULL)) != -1;) {
        if (code == 't')
            tool = optarg;
        else if (code == 'i' || code == 'x')
            VEC_PUSH(arena, *(code == 'i' ? &includes : &excludes), optarg);
        else if (code == 'm')
            options->unit.module = optarg;
        else if (code == 'p')
            status = choose_port(&options->unit);
        else if (code == 'e')
            options->emit_folder = strcmp(optarg, "--") == 0 ? "." : optarg;
        else if (code == 'v')
            options->on_obstacle = print_obstacle;
        else
            status = code == 'h' ? print_help() : report_bad_option(argv, code);
    }
    options->unit.is_plain = options->emit_folder;
    if (status == GO_ON && optind == argc && !(options->emit_folder && options->unit.has_port))
        return report_usage(argv[0], "name the compiler and its arguments, as in 'inlay cc -- gcc -c app.c'");
    return status == GO_ON ? choose_tool(arena, tool, &options->unit) : status;
}

static int status_of_spawn_error(int number)
{
    return number == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static int become_compiler(char **words)
{
    execvp(*words, words);
    int number = errno;
    (void)fprintf(stderr, "inlay: %s: cannot run the compiler: %s; check the word after --\n", *words,
                  strerror(number));
    return status_of_spawn_error(number);
}

/* Lets the sources find <inlay/marks.h>, which lies beside the folder that `inlay` is built or installed in. */
static char **with_own_headers(Arena *arena, char **words, size_t count)
{
    char self[PATH_MAX], **longer = ARENA_NEW(arena, char *, count + 2);
    memcpy(longer, words, count * sizeof *words);
    for (char *end = realpath("/proc/self/exe", self); end && !longer[count] && (end = strrchr(self, '/'));) {
        *end = 0;
        if (access(arena_printf(arena, "%s/include/inlay/marks.h", self), R_OK) == 0 && strcmp(self, "/usr") != 0)
            longer[count] = arena_printf(arena, "-idirafter%s/include", self);
    }
    return longer;
}

typedef struct {
    Workshop shop;
    const WrapperOptions *options;
    int status;
} Work;

static void *do_work(void *argument)
{
    Work *work = argument;
    work->status = (work->options->emit_folder ? emit_sources : wrap_command)(&work->shop, work->options);
    return NULL;
}

/* Parsing recurses, and a generated chain of `else if` can be many thousands deep. */
static void work_on_large_stack(Work *work)
{
    enum { STACK_SIZE = 1 << 30 };
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if (pthread_create(&thread, &attributes, do_work, work) == 0)
        pthread_join(thread, NULL);
    else
        do_work(work);
    pthread_attr_destroy(&attributes);
}

int command_cc(int argc, char **argv)
{
    static Arena arena; /* libclang has pointers into it until the process ends */
    WrapperOptions options = {.unit.is_selected = is_selected};
    int status = read_options(&arena, argc, argv, &options);
    if (status != GO_ON)
        return status;
    char **words = argv + optind;
    if (options.unit.tool == &source_formula)
        words = with_own_headers(&arena, words, (size_t)(argc - optind));
    Command command = optind < argc ? read_command(&arena, words) : (Command){0};
    if (options.emit_folder && optind < argc && !command.source_count)
        return report_usage(argv[0], "--emit-source needs a C source among the compiler's arguments");
    if (!options.emit_folder && (command.makes_no_code || (command.stage && !command.source_count)))
        return become_compiler(words);

    Error err;
    if (!options.emit_folder && command.overwrites_a_source) {
        error_set(&err, "%s: is a source, and inputs are never changed; name another file with -o", command.output);
        return report_failure(&err);
    }
    Work work = {{&arena, &command, .err = &err}, &options, OWN_FAILURE};
    if (open_workshop(&work.shop))
        work_on_large_stack(&work);
    close_workshop(&work.shop);
    if (work.status == OWN_FAILURE) {
        status = report_failure(&err);
        return work.shop.spawn_error ? status_of_spawn_error(work.shop.spawn_error) : status;
    }
    return WIFSIGNALED(work.status) ? STATUS_OF_SIGNAL + WTERMSIG(work.status) : WEXITSTATUS(work.status);
}
