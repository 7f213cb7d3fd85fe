/* unwind.c: read the entries of .eh_frame, as the Linux Standard Base lays them out. */
#include "image/unwind.h"

#include "base/sorted.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70 };

TableReader table_reader(const Image *image, uint64_t address)
{
    Slice bytes = image_bytes_at(image, address);
    return (TableReader){reader_of(bytes), bytes.data, address, image->word_size};
}

uint64_t table_position(const TableReader *table)
{
    return table->address + (uint64_t)(table->in.at - table->start);
}

static uint64_t get_number(TableReader *table, unsigned format)
{
    switch (format) {
    case DW_EH_PE_absptr:
        return get_uint(&table->in, table->word_size);
    case DW_EH_PE_uleb128:
        return get_uleb(&table->in);
    case DW_EH_PE_sleb128:
        return (uint64_t)get_sleb(&table->in);
    case DW_EH_PE_udata2:
    case DW_EH_PE_udata4:
    case DW_EH_PE_udata8:
        return get_uint(&table->in, 2U << (format - DW_EH_PE_udata2));
    case DW_EH_PE_sdata2:
    case DW_EH_PE_sdata4:
    case DW_EH_PE_sdata8:
        return (uint64_t)get_int(&table->in, 2U << (format - DW_EH_PE_sdata2));
    default:
        table->in.failed = true;
        return 0;
    }
}

uint64_t get_encoded(TableReader *table, uint8_t encoding)
{
    if (encoding == DW_EH_PE_omit)
        return 0;
    uint64_t position = table_position(table), value = get_number(table, encoding & FORMAT_BITS);
    if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
        return value ? wrap_address(position + value, table->word_size) : 0;
    table->in.failed |= (encoding & BASE_BITS) != DW_EH_PE_absptr;
    return wrap_address(value, table->word_size);
}

/* Narrows a reader to its next `size` bytes, and moves the original past them. */
static TableReader take(TableReader *table, uint64_t size)
{
    TableReader part = *table;
    get_slice(&table->in, size);
    part.in.end = table->in.at;
    part.in.failed = table->in.failed;
    return part;
}

/* In a position-independent file, an absolute pointer gets its value from the loader. */
static uint64_t get_address(const Image *image, TableReader *table, uint8_t encoding)
{
    bool is_absolute = encoding != DW_EH_PE_omit && (encoding & BASE_BITS) == DW_EH_PE_absptr;
    table->in.failed |= is_absolute && image_relocation_at(image, table_position(table));
    return get_encoded(table, encoding);
}

static bool read_augmentation(const Image *image, TableReader *data, const char *letters, FrameKind *kind)
{
    for (; *letters; letters++) {
        if (*letters == 'S' || *letters == 'B' || *letters == 'G') {
            kind->is_signal_frame |= *letters == 'S';
            kind->uses_second_key |= *letters == 'B';
            kind->has_tagged_stack |= *letters == 'G';
            continue;
        }
        uint8_t encoding = (uint8_t)get_uint(&data->in, 1);
        if (*letters == 'R') {
            kind->address_encoding = encoding;
        } else if (*letters == 'L') {
            kind->handlers_encoding = encoding;
        } else if (*letters == 'P') {
            kind->personality = get_address(image, data, encoding);
            kind->personality_is_indirect = encoding & DW_EH_PE_indirect;
        } else {
            return false;
        }
    }
    return !data->in.failed;
}

static bool read_kind(const Image *image, TableReader *entry, FrameKind *kind)
{
    Reader *in = &entry->in;
    uint64_t version = get_uint(in, 1);
    const char *letters = get_string(in);
    kind->code_alignment = get_uleb(in);
    kind->data_alignment = get_sleb(in);
    kind->return_register = version == 1 ? get_uint(in, 1) : get_uleb(in);
    kind->handlers_encoding = DW_EH_PE_omit;
    kind->has_augmentation = *letters == 'z';
    if (kind->has_augmentation) {
        TableReader data = take(entry, get_uleb(in));
        if (!read_augmentation(image, &data, letters + 1, kind))
            return false;
    }
    kind->program = get_slice(in, reader_left(in));
    return !in->failed && (version == 1 || version == 3) && (kind->has_augmentation || !*letters) &&
           kind->code_alignment != 0 && kind->return_register <= UINT8_MAX;
}

static bool read_frame(const Image *image, TableReader *entry, const FrameKind *kind, Frame *frame)
{
    frame->address = get_address(image, entry, kind->address_encoding);
    frame->size = get_encoded(entry, kind->address_encoding & FORMAT_BITS);
    if (kind->has_augmentation) {
        TableReader data = take(entry, get_uleb(&entry->in));
        frame->handlers = get_address(image, &data, kind->handlers_encoding);
        entry->in.failed |= data.in.failed;
    }
    frame->program = get_slice(&entry->in, reader_left(&entry->in));
    return !entry->in.failed;
}

static bool add_entry(Arena *arena, const Image *image, uint64_t address, TableReader *entry, UnwindTable *table)
{
    uint64_t position = table_position(entry), kind_distance = get_uint(&entry->in, 4);
    if (kind_distance == 0) {
        FrameKind kind = {.address = address};
        if (!read_kind(image, entry, &kind))
            return false;
        VEC_PUSH(arena, table->kinds, kind);
        return true;
    }
    size_t index = VEC_COUNT_BELOW(table->kinds, position - kind_distance);
    Frame frame = {.kind = (uint32_t)index};
    if (index >= table->kinds.count || table->kinds.items[index].address != position - kind_distance ||
        !read_frame(image, entry, &table->kinds.items[index], &frame))
        return false;
    /* The linker leaves entries for discarded code behind. */
    if (frame.address && frame.size && frame.size <= image_bytes_at(image, frame.address).size)
        VEC_PUSH(arena, table->frames, frame);
    return true;
}

/* The search table in .eh_frame_hdr says where the entries begin, and where the last one is. */
static TableReader entries_by_index(const Image *image, uint64_t address)
{
    enum { INDEX_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4 };
    TableReader index = table_reader(image, address);
    Slice head = get_slice(&index.in, 4);
    if (!head.size)
        return index;
    TableReader entries = table_reader(image, get_encoded(&index, head.data[1]));
    uint64_t last = 0;
    for (uint64_t left = head.data[3] == INDEX_ENCODING ? get_encoded(&index, head.data[2]) : 0;
         left && !index.in.failed; left--) {
        get_slice(&index.in, 4);
        uint64_t entry = address + (uint64_t)get_int(&index.in, 4);
        last = entry > last ? entry : last;
    }
    entries.in.failed = index.in.failed;
    if (last < entries.address)
        return entries;
    TableReader final = table_reader(image, last);
    return take(&entries, last + 4 + get_uint(&final.in, 4) - entries.address);
}

static UnwindTable read_loaded_frames(Arena *arena, const Image *image)
{
    UnwindTable table = {0};
    const Section *section = image_section(image, ".eh_frame");
    const GElf_Phdr *index = image_segment(image, PT_GNU_EH_FRAME);
    TableReader entries;
    if (section && section->header.sh_type != SHT_NOBITS) {
        entries = table_reader(image, section->header.sh_addr);
        entries = take(&entries, section->header.sh_size);
    } else if (index && index->p_memsz) {
        entries = entries_by_index(image, index->p_vaddr);
    } else {
        /* A static program registers its table itself, and without sections nothing says where that is. */
        table.is_incomplete = !image->sections.count;
        return table;
    }
    while (reader_left(&entries.in) >= 4) {
        uint64_t address = table_position(&entries), size = get_uint(&entries.in, 4);
        if (size == 0 && !section)
            break;
        TableReader entry = take(&entries, size);
        if (size && !add_entry(arena, image, address, &entry, &table))
            table.is_incomplete = true;
    }
    table.is_incomplete |= entries.in.failed;
    VEC_SORT(table.frames);
    return table;
}

/* The file is opened afresh, because libelf writes to the headers of a section that it decompresses. */
static Slice debug_section(Arena *arena, const Image *image, const char *name)
{
    const Section *section = image_section(image, name);
    int fd = section ? open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return (Slice){0};
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    Elf_Scn *found = elf_getscn(elf, (size_t)(section - image->sections.items));
    bool is_readable = found && (!(section->header.sh_flags & SHF_COMPRESSED) || elf_compress(found, 0, 0) > 0);
    const Elf_Data *data = is_readable ? elf_getdata(found, NULL) : NULL;
    Slice bytes = {0};
    if (data && data->d_buf)
        bytes = (Slice){arena_copy(arena, data->d_buf, data->d_size), data->d_size};
    elf_end(elf);
    close(fd);
    return bytes;
}

/* An entry of .debug_frame names its kind by an offset in the section. Go's use the kind that came last. The section
 * is given addresses past the image, where no relocation applies and no other kind lies. */
static void add_debug_frames(Arena *arena, const Image *image, UnwindTable *table)
{
    Slice bytes = debug_section(arena, image, ".debug_frame");
    if (!bytes.size)
        return;
    TableReader entries = {reader_of(bytes), bytes.data, image->end, image->word_size};
    size_t loaded_count = table->frames.count;
    while (reader_left(&entries.in) >= 4 && !entries.in.failed) {
        FrameKind kind = {.address = table_position(&entries)};
        TableReader entry = take(&entries, get_uint(&entries.in, 4));
        uint64_t kind_offset = get_uint(&entry.in, 4);
        Frame frame = {.kind = (uint32_t)table->kinds.count - 1, .is_debug_only = true};
        UnwindTable loaded = {.frames = {.items = table->frames.items, .count = loaded_count}};
        if (kind_offset == UINT32_MAX) {
            if (read_kind(image, &entry, &kind) && !kind.has_augmentation)
                VEC_PUSH(arena, table->kinds, kind);
        } else if (table->kinds.count && VEC_LAST(table->kinds).address == image->end + kind_offset &&
                   read_frame(image, &entry, &VEC_LAST(table->kinds), &frame) && frame.address && frame.size &&
                   frame.size <= image_bytes_at(image, frame.address).size && !frame_at(&loaded, frame.address)) {
            VEC_PUSH(arena, table->frames, frame);
        }
    }
    VEC_SORT(table->frames);
}

UnwindTable read_unwind_table(Arena *arena, const Image *image)
{
    UnwindTable table = read_loaded_frames(arena, image);
    table.index = read_exception_index(arena, image);
    table.is_incomplete |= table.index.is_unmovable;
    if (image->is_go)
        add_debug_frames(arena, image, &table);
    return table;
}

const Frame *frame_at(const UnwindTable *table, uint64_t address)
{
    size_t after = VEC_COUNT_BELOW(table->frames, address + 1);
    const Frame *frame = after ? &table->frames.items[after - 1] : NULL;
    return frame && address - frame->address < frame->size ? frame : NULL;
}
