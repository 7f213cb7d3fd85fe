/* common.h: reading an option's value and writing an output, for the commands that show profiles. */
#ifndef INLAY_CLI_COMMON_H
#define INLAY_CLI_COMMON_H

#include "cli/cli.h"
#include "profile/profile.h"

/* In place of a status: the command is not over. */
enum { GO_ON = -1 };

/* These read `optarg`, and give GO_ON or STATUS_USAGE. */
int parse_number(const char *command, const char *option, uint32_t *number);
int parse_percentage(const char *command, const char *option, double most, double *percentage);

/* For these two, an `output` of NULL is standard output. */
bool spares_inputs(const char *output, const Profile *profile, Error *err);
typedef bool WriteOutput(FILE *out, const void *subject, Error *err);
bool write_output(const char *output, WriteOutput *write, const void *subject, Error *err);

#endif
