/* cli.h: the commands. Each takes its own name as argv[0] and gives the exit status. */
#ifndef INLAY_CLI_CLI_H
#define INLAY_CLI_CLI_H

#include "base/error.h"

enum { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_THRESHOLD = 3 };

int command_run(int argc, char **argv);
int command_cache(int argc, char **argv);
int command_rewrite(int argc, char **argv);
int command_collect(int argc, char **argv);
int command_cc(int argc, char **argv);
int command_report(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_merge(int argc, char **argv);
int command_scale(int argc, char **argv);
int command_simpoint(int argc, char **argv);
int command_tools(int argc, char **argv);

/* For --help. */
void print_tools(void);
/* Prints the error and gives STATUS_FAILED. */
int report_failure(const Error *err);
/* Prints the complaint and where to find help, and gives STATUS_USAGE. */
int report_usage(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* report_usage for what getopt_long refused; `code` is its result, with options that begin with ':'. */
int report_bad_option(char **argv, int code);

#endif
