/* firmware_probes.h: where a tool's probes have their code and their memory in firmware. */
#ifndef INLAY_REWRITE_FIRMWARE_PROBES_H
#define INLAY_REWRITE_FIRMWARE_PROBES_H

#include "rewrite/elf_output.h"
#include "rewrite/firmware.h"

/* Gives the tool with its probes moved: their code to `flash` or soon after, and their variables likewise to `ram`. */
const Tool *place_probes(Arena *arena, const Tool *tool, uint64_t flash, uint64_t ram);

/* Appends the probes, which must be next in flash, and their tables. The last function completes them. */
void put_probes(const FirmwareParts *parts, ElfOutput *out, Placement *placement, FirmwareProbes *places);
/* The address of the first counter. */
uint64_t counters_beside_probes(const ProbeImage *probes);
/* Makes the state longer by the buffer of records. Gives the bytes of RAM that the probes need beyond the state. */
uint64_t finish_probes(const FirmwareParts *parts, const Placement *placement, ElfOutput *out, FirmwareProbes *places);

#endif
