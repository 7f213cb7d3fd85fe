#include "image/exception_index.h"

#include "base/sorted.h"

#define IS_COMPACT (UINT32_C(1) << 31)

/* A distance of 31 bits from the word's own address. */
static uint64_t place_named(uint64_t address, uint32_t word)
{
    return (uint32_t)(address + (uint64_t)((int32_t)(word << 1) >> 1));
}

/* A compact table may go on with descriptors, which name offsets in the function. Only ARM's compiler writes any. */
static bool read_table(const Image *image, IndexEntry *entry)
{
    Reader in = reader_of(image_bytes_at(image, entry->table));
    uint32_t first = (uint32_t)get_uint(&in, 4);
    if (first & IS_COMPACT) {
        get_slice(&in, first >> 24 & 0xf ? 4 * (first >> 16 & 0xff) : 0);
        return !get_uint(&in, 4) && !in.failed;
    }
    Reader ahead = in;
    entry->personality = place_named(entry->table, first);
    entry->rules = get_slice(&in, 4 + 4 * (get_uint(&ahead, 4) >> 24));
    entry->handlers = in.failed ? 0 : entry->table + 4 + entry->rules.size;
    return !in.failed;
}

/* Or 0. */
static uint64_t only_slot_with(const Image *image, uint64_t value)
{
    const Section *got = image_section(image, ".got");
    uint64_t found = 0, count = 0;
    Reader in = reader_of(got ? image_bytes_at(image, got->header.sh_addr) : (Slice){0});
    for (uint64_t at = 0; reader_left(&in) && at < got->header.sh_size; at += 4) {
        if (get_uint(&in, 4) == value) {
            found = got->header.sh_addr + at;
            count++;
        }
    }
    return count == 1 ? found : 0;
}

ExceptionIndex read_exception_index(Arena *arena, const Image *image)
{
    ExceptionIndex index = {0};
    const GElf_Phdr *segment = is_exception_index(image, PT_ARM_EXIDX) ? image_segment(image, PT_ARM_EXIDX) : NULL;
    if (!segment)
        return index;
    Reader in = reader_of(image_bytes_at(image, segment->p_vaddr));
    uint64_t end = segment->p_vaddr + segment->p_filesz;
    bool can_unwind = false;
    for (uint64_t at = segment->p_vaddr; at < end && reader_left(&in) >= INDEX_ENTRY_SIZE; at += INDEX_ENTRY_SIZE) {
        IndexEntry entry = {.address = place_named(at, (uint32_t)get_uint(&in, 4)) & ~(uint64_t)image->mode_mask};
        uint32_t word = (uint32_t)get_uint(&in, 4);
        if (word == INDEX_CANNOT_UNWIND || (word & IS_COMPACT))
            entry.word = word;
        else
            entry.table = place_named(at + 4, word);
        index.is_unmovable |= !entry.word && !read_table(image, &entry);
        can_unwind |= word != INDEX_CANNOT_UNWIND;
        VEC_PUSH(arena, index.entries, entry);
    }
    VEC_SORT(index.entries);
    VEC_EACH (entry, index.entries)
        entry->size = (entry == &VEC_LAST(index.entries) ? image->end : entry[1].address) - entry->address;
    if (can_unwind && image_is_program(image) && !image_segment(image, PT_INTERP)) {
        index.start_word = only_slot_with(image, segment->p_vaddr);
        index.end_word = only_slot_with(image, end);
        index.is_unmovable |= !index.start_word || !index.end_word;
    }
    return index;
}

const IndexEntry *index_entry_at(const ExceptionIndex *index, uint64_t address)
{
    size_t after = VEC_COUNT_BELOW(index->entries, address + 1);
    return after ? &index->entries.items[after - 1] : NULL;
}
