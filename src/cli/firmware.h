/* firmware.h: the part of `inlay rewrite` that is about firmware. */
#ifndef INLAY_CLI_FIRMWARE_H
#define INLAY_CLI_FIRMWARE_H

#include "rewrite/firmware.h"

/* For getopt_long. The last is followed by one for each PatternKind. */
enum { OPTION_FLASH = 256, OPTION_RAM, OPTION_VECTORS, OPTION_WRITE, OPTION_FUNCTIONS };

bool take_firmware_option(int code, const char *value, FirmwareOptions *options, Error *err);
void print_firmware_help(void);
void print_firmware_use(const char *output, const FirmwareOptions *options, const FirmwareUse *use);

#endif
