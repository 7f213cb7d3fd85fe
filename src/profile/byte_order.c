/* byte_order.c: the version shows the order. But for a module's map, all that such a program's chunks hold is words. */
#include "profile/byte_order.h"
#include "abi/profile.h"

static void reverse(uint8_t *bytes, size_t size)
{
    for (uint8_t *last = bytes + size - 1; bytes < last; bytes++, last--) {
        uint8_t first = *bytes;
        *bytes = *last;
        *last = first;
    }
}

/* `sizes` has a digit for each field. */
static void reverse_fields(uint8_t *bytes, const char *sizes)
{
    for (; *sizes; bytes += *sizes++ - '0')
        reverse(bytes, (size_t)(*sizes - '0'));
}

Slice in_little_endian(Arena *arena, Slice profile)
{
    if (profile.size < PROFILE_PAGE)
        return profile;
    uint32_t version = __builtin_bswap32((uint32_t)load_uint(profile.data + offsetof(ProfileHeader, version), 4));
    if (!version || version > PROFILE_VERSION)
        return profile;
    uint8_t *bytes = arena_copy(arena, profile.data, profile.size);
    reverse_fields(bytes + offsetof(ProfileHeader, version), "4488444444");
    reverse_fields(bytes + offsetof(ProfileHeader, rank), "448");
    ChunkHeader chunk;
    for (size_t at = PROFILE_PAGE; profile.size - at >= sizeof chunk; at += chunk.size) {
        reverse_fields(bytes + at, "44884444");
        memcpy(&chunk, bytes + at, sizeof chunk);
        if (chunk.size < sizeof chunk || chunk.size > profile.size - at)
            break;
        for (size_t word = 0; chunk.kind != CHUNK_MODULE && word < (chunk.size - sizeof chunk) / sizeof(uint64_t);
             word++)
            reverse(bytes + at + sizeof chunk + word * sizeof(uint64_t), sizeof(uint64_t));
    }
    return (Slice){bytes, profile.size};
}
