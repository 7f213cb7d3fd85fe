/* debug_file.c: find the separate debug file of an ELF file, on the local disk only.
 *
 * A file in the right place may come from another build, and its lines would be wrong. So it must have the same
 * build id or, if either file has none, the checksum that the debug link gives. */
#include "image/debug_file.h"
#include "base/file.h"
#include "image/dwarf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

const char *spell_build_id(Arena *arena, Slice build_id)
{
    char *hex = build_id.size ? ARENA_NEW(arena, char, 2 * build_id.size + 1) : NULL;
    for (size_t i = 0; i < build_id.size; i++)
        (void)snprintf(hex + 2 * i, 3, "%02x", build_id.data[i]);
    return hex;
}

const char *path_by_build_id(Arena *arena, const char *tree, const char *build_id)
{
    return arena_printf(arena, "%s/%.2s/%s.debug", tree, build_id, build_id + 2);
}

static DebugLevel read_level(Elf *elf)
{
    if (find_debug_section(elf, "line"))
        return TELLS_LINES;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            return TELLS_SYMBOLS;
    return TELLS_NOTHING;
}

Identity read_identity(Arena *arena, const char *path)
{
    Identity identity = {.path = path};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return identity;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) == ELF_K_ELF) {
        const void *id;
        ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
        identity.build_id = size > 0 ? spell_build_id(arena, (Slice){id, (size_t)size}) : NULL;
        const char *link = dwelf_elf_gnu_debuglink(elf, &identity.link_checksum);
        identity.link = link ? arena_printf(arena, "%s", link) : NULL;
        identity.level = read_level(elf);
    }
    elf_end(elf);
    close(fd);
    return identity;
}

/* The checksum of a debug link is the CRC-32 of ISO 3309. */
static bool has_checksum(const char *path, uint32_t wanted)
{
    const uint32_t polynomial = 0xedb88320;
    MappedFile file;
    Error unused;
    if (!file_map(path, &file, &unused))
        return false;
    uint32_t table[UINT8_MAX + 1], checksum = UINT32_MAX;
    for (uint32_t byte = 0; byte < COUNT_OF(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? polynomial : 0);
    }
    for (size_t i = 0; i < file.bytes.size; i++)
        checksum = checksum >> 8 ^ table[(uint8_t)checksum ^ file.bytes.data[i]];
    file_unmap(&file);
    return ~checksum == wanted;
}

bool is_better_debug_file(const Identity *candidate, const Identity *best, const Identity *owner)
{
    if (candidate->level <= best->level)
        return false;
    if (candidate->build_id && owner->build_id)
        return strcmp(candidate->build_id, owner->build_id) == 0;
    return owner->link && has_checksum(candidate->path, owner->link_checksum);
}

Identity find_debug_file_under(Arena *arena, const char *root, const Identity *owner)
{
    FileNames paths = {0};
    if (owner->build_id)
        VEC_PUSH(arena, paths, path_by_build_id(arena, arena_printf(arena, "%s/.build-id", root), owner->build_id));
    char *real_path = owner->link ? realpath(owner->path, NULL) : NULL;
    if (real_path) {
        const char *folder = dirname(real_path);
        VEC_PUSH(arena, paths, arena_printf(arena, "%s/%s", folder, owner->link));
        VEC_PUSH(arena, paths, arena_printf(arena, "%s/.debug/%s", folder, owner->link));
        VEC_PUSH(arena, paths, arena_printf(arena, "%s%s/%s", root, folder, owner->link));
        free(real_path);
    }
    Identity best = {0};
    VEC_EACH (path, paths) {
        Identity candidate = read_identity(arena, *path);
        if (!file_is_same(*path, owner->path) && is_better_debug_file(&candidate, &best, owner))
            best = candidate;
    }
    return best;
}

const char *find_debug_file(Arena *arena, const char *path)
{
    Identity owner = read_identity(arena, path);
    return find_debug_file_under(arena, DEBUG_ROOT, &owner).path;
}
