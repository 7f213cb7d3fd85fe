/* main.c: pick the command. */
#include "base/arena.h"
#include "cli/cli.h"
#include "tool/tool.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "run a program and count all that it and its children do", command_run},
    {"rewrite", "make instrumented copies of programs and libraries", command_rewrite},
    {"collect", "make a profile of what rewritten firmware has counted", command_collect},
    {"cc", "compile C with probes in its source, with any compiler", command_cc},
    {"report", "show the counts in a profile", command_report},
    {"diff", "compare two profiles, and fail on a regression", command_diff},
    {"merge", "sum several profiles into one", command_merge},
    {"scale", "find formulas for how costs grow with the size of the input", command_scale},
    {"simpoint", "choose the intervals that best stand for a whole run", command_simpoint},
    {"tools", "list the stock tools and their options", command_tools},
    {"cache", "show or clear the translations that are kept between runs", command_cache},
};

void print_tools(void)
{
    puts("\nTools:");
    for (size_t i = 0; stock_tool(i); i++)
        printf("  %-7s %s\n", stock_tool(i)->name, stock_tool(i)->summary);
}

static void print_help(FILE *out)
{
    (void)fputs("usage: inlay COMMAND [OPTION...]\n\nExact facts about a run, at close to native speed.\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        (void)fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    (void)fputs("\nExample:\n"
                "  inlay run -o gzip.prof -- gzip -c big.txt >/dev/null\n"
                "  inlay report gzip.prof\n\n"
                "'inlay help COMMAND' or 'inlay COMMAND --help' describes a command.\n",
                out);
}

static void do_nothing(int number)
{
    (void)number;
}

/* A file that took the number of a closed stream would get the messages. These stand-ins can be neither read nor
 * written, and the program under `run` does not inherit them. */
static void reserve_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    reserve_closed_streams();
    if (argc < 2) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2 && *argv[2] != '-') {
        argv[1] = argv[2];
        argv[2] = "--help";
    } else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_help(stdout);
        return STATUS_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("inlay " INLAY_VERSION);
        return STATUS_OK;
    }
    /* Past a limit on file size, a write must fail and be cleaned up after. Unlike SIG_IGN, a handler is not passed on
     * to the program under `run`. */
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        (void)signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    return report_usage("", "unknown command '%s'", argv[1]);
}
