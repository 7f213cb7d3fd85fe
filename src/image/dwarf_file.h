/* dwarf_file.h: an ELF file that is open for its DWARF. */
#ifndef INLAY_IMAGE_DWARF_FILE_H
#define INLAY_IMAGE_DWARF_FILE_H

#include "base/bytes.h"

#include <elfutils/libdw.h>

typedef struct {
    uint64_t start, end;
} AddressRange;

typedef struct {
    Dwarf *dwarf; /* NULL if it is not open */
    int descriptor;
    VEC(AddressRange) code;
} DwarfFile;

/* False if the file is missing or has no DWARF. */
bool dwarf_file_open(Arena *arena, const char *path, DwarfFile *file);
/* Does nothing to a zeroed file, or to one that did not open. */
void dwarf_file_close(DwarfFile *file);
/* Linkers mark discarded code with the address 0, or with one that no code has. */
bool dwarf_file_has_code(const DwarfFile *file, uint64_t address);

/* The section .debug_NAME, compressed or not; or NULL. */
Elf_Scn *find_debug_section(Elf *elf, const char *name);

/* The source files of one compilation unit. */
typedef struct {
    const char *folder;
    Dwarf_Files *names;
    size_t count;
} UnitFiles;

UnitFiles read_unit_files(Dwarf_Die *unit);
/* NULL if the unit has no such file. */
const char *unit_file_path(Arena *arena, const UnitFiles *files, uint64_t index);

#endif
