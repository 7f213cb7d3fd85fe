/* simpoint.c: `inlay simpoint`. */
#include "cli/cli.h"

int command_simpoint(int argc, char **argv)
{
    (void)argc;
    return report_usage(argv[0], "this command is not built yet");
}
