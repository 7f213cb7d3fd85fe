/* diff.c: `inlay diff`. */
#include "cli/cli.h"

int command_diff(int argc, char **argv)
{
    (void)argc;
    return report_usage(argv[0], "this command is not built yet");
}
