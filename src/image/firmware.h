/* firmware.h: what an ELF file for a Cortex-M says: the kind of processor, what lies in flash, and the vector table. */
#ifndef INLAY_IMAGE_FIRMWARE_H
#define INLAY_IMAGE_FIRMWARE_H

#include "image/image.h"

/* By the build attributes, so the sections must have been read. */
FirmwareKind firmware_kind(const Image *image);
/* Sorts the loaded segments, and keeps those that matter for finding code. What lies in flash is made read-only,
 * whatever the linker took it for. */
void arrange_firmware_segments(Image *image);

bool has_function_symbols(const Image *image);

enum { RESET_VECTOR = 1 };

typedef struct {
    uint64_t address;
    VEC(uint64_t) handlers; /* pointers, by number; 0 for the stack and for a slot that has none */
    uint64_t stack;
} Vectors;

/* Reads the table at `address`, or finds it if that is ANY_ADDRESS. False if there is none. */
bool read_vectors(const Image *image, uint64_t address, Vectors *out);
#define ANY_ADDRESS UINT64_MAX

/* Makes the handlers exported functions, with their usual names if they have none, and reset the entry point. */
void export_handlers(Image *image, const Vectors *vectors);

#endif
