/* common.c: what several commands do alike: complain, read an option's value, and write their output. */
#include "cli/common.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

enum { OUTPUT_MODE = 0666 };

int report_failure(const Error *err)
{
    (void)fprintf(stderr, "inlay: %s\n", err->message);
    return STATUS_FAILED;
}

int report_usage(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("inlay: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fprintf(stderr, "; see 'inlay %s%s--help'\n", command, *command ? " " : "");
    va_end(arguments);
    return STATUS_USAGE;
}

int report_bad_option(char **argv, int code)
{
    if (code == ':')
        return report_usage(argv[0], "option '%s' needs a value", argv[optind - 1]);
    if (optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        return report_usage(argv[0], "unknown option '-%c'", optopt);
    return report_usage(argv[0], "unknown option '%s'", argv[optind - 1]);
}

int parse_number(const char *command, const char *option, uint32_t *number)
{
    char *end;
    unsigned long long value = strtoull(optarg, &end, 10);
    if (!isdigit((unsigned char)*optarg) || *end || value > UINT32_MAX)
        return report_usage(command, "%s needs a whole number from 0 to %u, not '%s'", option, UINT32_MAX, optarg);
    *number = (uint32_t)value;
    return GO_ON;
}

int parse_percentage(const char *command, const char *option, double most, double *percentage)
{
    char *end;
    *percentage = strtod(optarg, &end);
    if (!isdigit((unsigned char)optarg[*optarg == '.']) || end[*end == '%'] || *percentage > most)
        return report_usage(command, "%s needs a percentage from 0 to %.0f, not '%s'", option, most, optarg);
    return GO_ON;
}

bool spares_inputs(const char *output, const Profile *profile, Error *err)
{
    VEC_EACH (run, profile->runs)
        if (output && file_is_same(output, run->path))
            return fail(err, "%s: the report would overwrite this profile; choose another output", output);
    return true;
}

bool write_output(const char *output, WriteOutput *write, const void *subject, Error *err)
{
    if (!output)
        return write(stdout, subject, err) &&
               ((fflush(stdout) == 0 && !ferror(stdout)) ||
                fail(err, "standard output: cannot write: %s; send the report elsewhere", strerror(errno)));
    OutputFile file;
    if (!output_open(&file, output, OUTPUT_MODE, err))
        return false;
    if (write(file.stream, subject, err))
        return output_commit(&file, err);
    output_discard(&file);
    return false;
}
