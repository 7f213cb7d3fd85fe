/* firmware.h: rewrite a Cortex-M image into the flash and RAM that its user has to spare. */
#ifndef INLAY_REWRITE_FIRMWARE_H
#define INLAY_REWRITE_FIRMWARE_H

#include "abi/firmware.h"
#include "image/firmware.h"
#include "rewrite/doors.h"
#include "translate/selection.h"

#include <stdio.h>

typedef struct {
    uint64_t address, size;
} MemoryRange;

typedef struct {
    MemoryRange flash, ram; /* their sizes are 0 if they were not given */
    uint64_t vectors;       /* or ANY_ADDRESS */
    const char *writer;     /* a function's name or address, or NULL */
    Selection selection;    /* with PATTERN_WITHIN for the functions at which to dump */
    bool is_given;          /* any of these */
} FirmwareOptions;

typedef struct {
    uint64_t copy, runtime, probes, tables; /* bytes of flash */
    MemoryRange state;                      /* all that it can come to */
    uint64_t ram;
    bool sends_records;
    size_t functions, counted_functions;
} FirmwareUse;

static inline uint64_t firmware_flash_use(const FirmwareUse *use)
{
    return use->copy + use->runtime + use->probes + use->tables;
}

/* Errors in writing are left for the stream to report. */
bool rewrite_firmware(Image *image, const Target *target, const Tool *tool, bool precise,
                      const FirmwareOptions *options, FILE *stream, FirmwareUse *use, Error *err);

/* What firmware.c has decided, for firmware_layout.c. */
typedef struct {
    const FirmwareOptions *options;
    const Tool *tool;
    const Translation *translation;
    const Doors *doors;
    const Vectors *vectors;
    const bool *is_excluded; /* for each region: the user wants it left alone */
    const bool *is_unsteady; /* for each region: it may run while the writer does */
    uint64_t writer;         /* a pointer, or 0 */
    bool precise, moves_index;
} FirmwareParts;

/* Gives the tool with its probes where the layout will have them, or NULL. */
const Tool *place_tool(const Flow *flow, const Tool *tool, const FirmwareOptions *options, Error *err);
bool lay_out_firmware(Arena *arena, const FirmwareParts *parts, FILE *stream, FirmwareUse *use, Error *err);

#endif
