/* rewrite.h: make a stand-alone, instrumented copy of an executable or a shared library. */
#ifndef INLAY_REWRITE_REWRITE_H
#define INLAY_REWRITE_REWRITE_H

#include "base/file.h"

#include "rewrite/firmware.h"
#include "tool/tool.h"

typedef struct {
    const Tool *tool;
    bool precise;         /* keep original return addresses even if nothing shows that the program reads them */
    bool shares_counters; /* leave the window register alone even if nothing shows that the program uses it */
    FirmwareOptions firmware;
} RewriteOptions;

/* Writes the result to `output_path`, and leaves it for the caller to commit or discard. `use` is for firmware. */
bool rewrite_file(const char *path, const char *output_path, const RewriteOptions *options, OutputFile *output,
                  FirmwareUse *use, Error *err);
/* The host's, if the file cannot be rewritten. */
const Target *target_of_file(const char *path);

#endif
