/* debug_file.c: find the separate debug file of an ELF file, on the local disk only.
 *
 * A file in the right place may come from another build, and its lines would be wrong. So it must have the same
 * build id or, if either file has none, the checksum that the debug link gives. */
#include "base/file.h"
#include "image/lines.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

typedef struct {
    const char *build_id; /* in hexadecimal, or NULL */
    const char *link;     /* the debug file's name, or NULL */
    GElf_Word link_checksum;
} Identity;

static Identity read_identity(Arena *arena, const char *path)
{
    Identity identity = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return identity;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) == ELF_K_ELF) {
        const void *id;
        ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
        char *hex = size > 0 ? ARENA_NEW(arena, char, 2 * (size_t)size + 1) : NULL;
        for (ssize_t i = 0; i < size; i++)
            (void)snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
        identity.build_id = hex;
        const char *link = dwelf_elf_gnu_debuglink(elf, &identity.link_checksum);
        identity.link = link ? arena_printf(arena, "%s", link) : NULL;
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

static bool belongs_to(Arena *arena, const char *candidate, const char *path, const Identity *owner)
{
    if (file_is_same(candidate, path))
        return false;
    const char *build_id = read_identity(arena, candidate).build_id;
    if (build_id && owner->build_id)
        return strcmp(build_id, owner->build_id) == 0;
    return owner->link && has_checksum(candidate, owner->link_checksum);
}

const char *find_debug_file(Arena *arena, const char *path)
{
    Identity owner = read_identity(arena, path);
    VEC(const char *) candidates = {0};
    if (owner.build_id)
        VEC_PUSH(arena, candidates,
                 arena_printf(arena, DEBUG_ROOT "/.build-id/%.2s/%s.debug", owner.build_id, owner.build_id + 2));
    char *real_path = owner.link ? realpath(path, NULL) : NULL;
    if (real_path) {
        const char *folder = dirname(real_path);
        VEC_PUSH(arena, candidates, arena_printf(arena, "%s/%s", folder, owner.link));
        VEC_PUSH(arena, candidates, arena_printf(arena, "%s/.debug/%s", folder, owner.link));
        VEC_PUSH(arena, candidates, arena_printf(arena, DEBUG_ROOT "%s/%s", folder, owner.link));
        free(real_path);
    }
    VEC_EACH (candidate, candidates)
        if (belongs_to(arena, *candidate, path, &owner))
            return *candidate;
    return NULL;
}
