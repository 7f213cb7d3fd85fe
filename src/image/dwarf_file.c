/* dwarf_file.c: what every reader of DWARF needs: the open file, its code's addresses, and its units' source paths.
 *
 * libdw itself inflates compressed sections, and finds split units and the file that dwz has moved shared data to. */
#include "image/dwarf_file.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

Elf_Scn *find_debug_section(Elf *elf, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *full = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!full || *full != '.' || header.sh_type == SHT_NOBITS)
            continue;
        full += 1 + (full[1] == 'z'); /* the old mark of a compressed section */
        if (has_prefix(full, "debug_") && strcmp(full + strlen("debug_"), name) == 0)
            return section;
    }
    return NULL;
}

bool dwarf_file_open(Arena *arena, const char *path, DwarfFile *file)
{
    *file = (DwarfFile){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file->descriptor < 0)
        return false;
    if (!(file->dwarf = dwarf_begin(file->descriptor, DWARF_C_READ))) {
        close(file->descriptor);
        return false;
    }
    /* A debug file keeps the headers of the code's sections. */
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(dwarf_getelf(file->dwarf), section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            VEC_PUSH(arena, file->code, (AddressRange){header.sh_addr, header.sh_addr + header.sh_size});
    return true;
}

void dwarf_file_close(DwarfFile *file)
{
    if (file->dwarf) {
        dwarf_end(file->dwarf);
        close(file->descriptor);
    }
    *file = (DwarfFile){0};
}

bool dwarf_file_has_code(const DwarfFile *file, uint64_t address)
{
    VEC_EACH (range, file->code)
        if (address && address >= range->start && address < range->end)
            return true;
    return false;
}

/* Removes "." and "name/..", so that a header has one name from whichever folder it was included. */
static const char *tidy_path(Arena *arena, const char *path)
{
    char *tidy = ARENA_NEW(arena, char, strlen(path) + 2), *end = tidy;
    if (*path == '/')
        *end++ = '/';
    size_t depth = 0;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool is_parent = length == 2 && strncmp(path, "..", 2) == 0;
        if (is_parent && depth) {
            for (depth--, end--; end > tidy && end[-1] != '/';)
                end--;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            depth += !is_parent;
            end = mempcpy(end, path, length);
            *end++ = '/';
        }
    }
    end[end > tidy ? -1 : 0] = '\0';
    return tidy;
}

UnitFiles read_unit_files(Dwarf_Die *unit)
{
    UnitFiles files = {0};
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    files.folder = folder ? folder : "";
    return dwarf_getsrcfiles(unit, &files.names, &files.count) == 0 ? files : (UnitFiles){0};
}

const char *unit_file_path(Arena *arena, const UnitFiles *files, uint64_t index)
{
    const char *name = index < files->count ? dwarf_filesrc(files->names, index, NULL, NULL) : NULL;
    if (!name)
        return NULL;
    /* libdw has put the unit's folder in front of the files that are directly in it, and it may be relative. */
    size_t length = strlen(files->folder);
    bool is_complete = *name == '/' || !length || (strncmp(name, files->folder, length) == 0 && name[length] == '/');
    return tidy_path(arena, is_complete ? name : arena_printf(arena, "%s/%s", files->folder, name));
}
