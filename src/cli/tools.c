/* tools.c: `inlay tools`. */
#include "cli/tools.h"

#include "cli/cli.h"

#include <getopt.h>

static int report_unloaded(const Tool *tool, const Error *err)
{
    return tool->is_misused ? report_usage("tools", "%s", err->message) : report_failure(err);
}

int load_tool(Arena *arena, const Target *target, const char *request, Tool *out)
{
    Error err;
    return tool_load_for(arena, target, request, out, &err) ? STATUS_OK : report_unloaded(out, &err);
}

static int print_help(void)
{
    (void)fputs("usage: inlay tools [NAME|FILE.c]\n\n"
                "List the stock tools, or describe one tool, with the options and their defaults.\n"
                "A file is compiled, and the compiler's warnings are shown.\n\n"
                "Options follow a tool's name or file, each after a comma. A key alone means key=yes.\n"
                "A number can end in K, M or G. Within a value, write two commas for one.\n",
                stdout);
    print_tools();
    (void)fputs("\nExample:\n  inlay tools cache\n  inlay run -t cache,d1=64K:8:64 -- gzip -k big.txt\n", stdout);
    return STATUS_OK;
}

static const char *with_default(Arena *arena, const InlayOption *option)
{
    return option->fallback ? arena_printf(arena, "%s=%s", option->name, option->fallback) : option->name;
}

static void describe(Arena *arena, const InlayTool *tool)
{
    printf("%s%s%s\n", tool->name, tool->summary ? ": " : "", tool->summary ? tool->summary : "");
    int width = 0;
    for (const InlayOption *option = tool->options; option && option->name; option++) {
        int length = (int)strlen(with_default(arena, option));
        width = length > width ? length : width;
    }
    for (const InlayOption *option = tool->options; option && option->name; option++)
        printf("  %-*s%s%s\n", option->summary ? width : 0, with_default(arena, option), option->summary ? "  " : "",
               option->summary ? option->summary : "");
}

static int describe_request(Arena *arena, const char *request)
{
    Tool tool;
    Error err;
    if (!tool_inspect(arena, request, &tool, &err))
        return report_unloaded(&tool, &err);
    (void)fputs(tool.warnings, stderr);
    describe(arena, tool.definition);
    return STATUS_OK;
}

int command_tools(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int code = getopt_long(argc, argv, ":h", options, NULL);
    if (code != -1)
        return code == 'h' ? print_help() : report_bad_option(argv, code);
    if (argc - optind > 1)
        return report_usage(argv[0], "name one tool, or none to list them all");
    Arena arena = {0};
    int status = optind < argc ? describe_request(&arena, argv[optind]) : STATUS_OK;
    for (size_t i = 0; optind == argc && stock_tool(i); i++) {
        if (i)
            putchar('\n');
        describe(&arena, stock_tool(i));
    }
    arena_free(&arena);
    return status;
}
