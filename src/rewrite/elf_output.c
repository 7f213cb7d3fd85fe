/* elf_output.c: the original bytes keep their offsets and addresses, and all that is new comes after them.
 *
 * There is no room for more program headers, so they move to the start of the new segment. That segment lies as far
 * into the file as it does into memory, because many readers find the headers by adding e_phoff to the base address.
 * The heap starts above the new segments. */
#include "rewrite/elf_output.h"

#include <string.h>

#define NOTE_OWNER "Inlay"

enum { NOTE_REWRITTEN = 1, MOST_NEW_SEGMENTS = 5 };

/* Past this much zeroed data, the matching hole in the file is not worth it. Linux 5.18 and later do not need it. */
enum { LARGEST_HOLE = 64 << 20 };

bool is_rewritten(const Image *image)
{
    return image_note(image, NOTE_OWNER, NOTE_REWRITTEN).data != NULL;
}

uint64_t elf_output_here(const ElfOutput *out)
{
    return out->address + out->segment.size;
}

void elf_output_begin(ElfOutput *out, Part part, size_t alignment)
{
    put_padding(&out->segment, alignment);
    for (size_t i = part; i <= PART_COUNT; i++)
        out->parts[i] = out->segment.size;
}

void elf_output_start(Arena *arena, const Image *image, uint64_t page_size, ElfOutput *out)
{
    *out = (ElfOutput){image, page_size, arena_copy(arena, image->file.data, image->file.size), image->header.e_entry,
                       .segment.arena = arena};
    const GElf_Phdr *first = image_segment(image, PT_LOAD);
    uint64_t bias = first->p_vaddr - first->p_offset;
    out->address = align_up(image->end, page_size);
    out->offset = align_up(image->file.size, page_size);
    if (out->address - bias < out->offset)
        out->address = bias + out->offset;
    else if (out->address - bias - out->offset <= LARGEST_HOLE)
        out->offset = out->address - bias;

    size_t headers_size = (image->segments.count + MOST_NEW_SEGMENTS) * image->header.e_phentsize;
    memset(put_space(&out->segment, headers_size), 0, headers_size);
    elf_output_begin(out, PART_NOTE, 4);
    put_uint(&out->segment, sizeof NOTE_OWNER, 4);
    put_uint(&out->segment, sizeof INLAY_VERSION, 4);
    put_uint(&out->segment, NOTE_REWRITTEN, 4);
    put_string(&out->segment, NOTE_OWNER);
    put_padding(&out->segment, 4);
    put_string(&out->segment, INLAY_VERSION);
    put_padding(&out->segment, 4);
    out->note_size = out->segment.size - out->parts[PART_NOTE];
}

static uint64_t part_size(const ElfOutput *out, Part part)
{
    return part == PART_NOTE ? out->note_size : out->parts[part + 1] - out->parts[part];
}

static GElf_Phdr segment_for(const ElfOutput *out, uint32_t type, Part part, uint64_t size, uint64_t alignment)
{
    uint64_t address = out->address + out->parts[part];
    return (GElf_Phdr){type, PF_R, out->offset + out->parts[part], address, address, size, size, alignment};
}

static void put_segment(Buffer *out, size_t word, const GElf_Phdr *segment)
{
    const uint64_t words[] = {segment->p_offset, segment->p_vaddr, segment->p_paddr, segment->p_filesz,
                              segment->p_memsz};
    put_uint(out, segment->p_type, 4);
    if (word == 8)
        put_uint(out, segment->p_flags, 4);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put_uint(out, words[i], word);
    if (word == 4)
        put_uint(out, segment->p_flags, 4);
    put_uint(out, segment->p_align, word);
}

static Buffer program_headers(const ElfOutput *out)
{
    const Image *image = out->image;
    bool has_frames = part_size(out, PART_FRAME_INDEX) != 0;
    const GElf_Phdr *last_load = NULL;
    VEC_EACH (segment, image->segments)
        last_load = segment->p_type == PT_LOAD ? segment : last_load;
    GElf_Phdr code = segment_for(out, PT_LOAD, PART_HEADERS, out->segment.size, out->page_size);
    GElf_Phdr data = {PT_LOAD,        PF_R | PF_W,   .p_vaddr = out->data_address, out->data_address, 0,
                      out->data_size, out->page_size};
    code.p_flags |= PF_X;

    VEC(GElf_Phdr) segments = {0};
    VEC_EACH (segment, image->segments) {
        /* The copy has no landing marks for indirect branches, so the file must not claim to. */
        if (segment->p_type != PT_GNU_PROPERTY && !(segment->p_type == PT_GNU_EH_FRAME && has_frames))
            VEC_PUSH(image->arena, segments, *segment);
        if (segment == last_load) {
            VEC_PUSH(image->arena, segments, code);
            VEC_PUSH(image->arena, segments, data);
        }
    }
    VEC_PUSH(image->arena, segments, segment_for(out, PT_NOTE, PART_NOTE, out->note_size, 4));
    if (has_frames)
        VEC_PUSH(image->arena, segments,
                 segment_for(out, PT_GNU_EH_FRAME, PART_FRAME_INDEX, part_size(out, PART_FRAME_INDEX), 4));
    Buffer table = {.arena = image->arena};
    VEC_EACH (segment, segments) {
        if (segment->p_type == PT_PHDR)
            *segment =
                segment_for(out, PT_PHDR, PART_HEADERS, segments.count * image->header.e_phentsize, image->word_size);
        put_segment(&table, image->word_size, segment);
    }
    return table;
}

/* The part of the file that is not loaded: symbols, names and section headers. */
typedef struct {
    const ElfOutput *out;
    Buffer bytes, names;
    uint64_t offset;
    VEC(GElf_Shdr) sections;
} Trailer;

static uint32_t add_name(Buffer *names, const char *name)
{
    uint32_t offset = (uint32_t)names->size;
    put_string(names, name);
    return offset;
}

static size_t add_section(Trailer *trailer, const char *name, GElf_Shdr header)
{
    header.sh_name = add_name(&trailer->names, name);
    VEC_PUSH(trailer->bytes.arena, trailer->sections, header);
    return trailer->sections.count - 1;
}

static size_t add_part(Trailer *trailer, const char *name, Part part, uint32_t type, uint64_t alignment)
{
    const ElfOutput *out = trailer->out;
    if (!part_size(out, part))
        return 0;
    return add_section(trailer, name,
                       (GElf_Shdr){.sh_type = type,
                                   SHF_ALLOC | (part == PART_CODE ? SHF_EXECINSTR : 0U),
                                   out->address + out->parts[part],
                                   out->offset + out->parts[part],
                                   part_size(out, part),
                                   .sh_addralign = alignment});
}

/* A buffer that starts as a section's contents. */
static Buffer reopen(const Trailer *trailer, size_t index)
{
    const GElf_Shdr *header = &trailer->sections.items[index];
    Buffer contents = {.arena = trailer->bytes.arena};
    if (header->sh_type != SHT_NOBITS && header->sh_size)
        put_bytes(&contents, trailer->out->image->file.data + header->sh_offset, header->sh_size);
    return contents;
}

static void replace(Trailer *trailer, size_t index, const Buffer *contents)
{
    put_padding(&trailer->bytes, trailer->out->image->word_size);
    trailer->sections.items[index].sh_offset = trailer->offset + trailer->bytes.size;
    trailer->sections.items[index].sh_size = contents->size;
    put_bytes(&trailer->bytes, contents->data, contents->size);
}

static void put_symbol(Buffer *out, size_t word, const GElf_Sym *symbol)
{
    put_uint(out, symbol->st_name, 4);
    if (word == 4)
        put_uint(out, symbol->st_size << 32 | symbol->st_value, 8);
    put_uint(out, (uint64_t)symbol->st_shndx << 16 | symbol->st_info, 4);
    if (word == 8) {
        put_uint(out, symbol->st_value, 8);
        put_uint(out, symbol->st_size, 8);
    }
}

static size_t find_symbol_table(Trailer *trailer)
{
    const Image *image = trailer->out->image;
    for (size_t i = 1; i < image->sections.count; i++) {
        const GElf_Shdr *header = &image->sections.items[i].header;
        if (header->sh_type == SHT_SYMTAB && header->sh_link && header->sh_link < image->sections.count)
            return i;
    }
    size_t names = add_section(trailer, ".strtab", (GElf_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1});
    return add_section(trailer, ".symtab",
                       (GElf_Shdr){.sh_type = SHT_SYMTAB,
                                   .sh_link = (uint32_t)names,
                                   1,
                                   image->word_size,
                                   gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT)});
}

/* The new symbols are weak, not local, so that they can follow the old ones without renumbering any. */
static void add_symbols(Trailer *trailer, size_t code_section)
{
    size_t word = trailer->out->image->word_size, table = find_symbol_table(trailer);
    size_t names_section = trailer->sections.items[table].sh_link;
    bool shares_names = names_section == trailer->out->image->section_names;
    Buffer symbols = reopen(trailer, table), own_names = reopen(trailer, names_section);
    Buffer *names = shares_names ? &trailer->names : &own_names;
    if (!symbols.size)
        put_symbol(&symbols, word, &(GElf_Sym){.st_name = add_name(names, "")});
    VEC_EACH (symbol, trailer->out->symbols)
        put_symbol(&symbols, word,
                   &(GElf_Sym){add_name(names, symbol->name), GELF_ST_INFO(STB_WEAK, STT_FUNC), 0,
                               (uint16_t)code_section, symbol->address, symbol->size});
    replace(trailer, table, &symbols);
    if (!shares_names)
        replace(trailer, names_section, names);
}

static void add_sections(Trailer *trailer)
{
    const ElfOutput *out = trailer->out;
    const Image *image = out->image;
    VEC_EACH (section, image->sections)
        VEC_PUSH(image->arena, trailer->sections, section->header);
    trailer->names = reopen(trailer, image->section_names);
    for (size_t i = 0; part_size(out, PART_FRAMES) && i < image->sections.count; i++) {
        const char *name = image->sections.items[i].name;
        if (strcmp(name, ".eh_frame") == 0 || strcmp(name, ".eh_frame_hdr") == 0)
            trailer->sections.items[i].sh_name =
                add_name(&trailer->names, arena_printf(image->arena, ".inlay.old%s", name));
    }
    add_part(trailer, ".note.inlay", PART_NOTE, SHT_NOTE, 4);
    size_t code_section = add_part(trailer, ".inlay.text", PART_CODE, SHT_PROGBITS, 1);
    add_part(trailer, ".inlay.tables", PART_TABLES, SHT_PROGBITS, 1);
    add_part(trailer, ".inlay.except_table", PART_HANDLERS, SHT_PROGBITS, 1);
    add_part(trailer, ".eh_frame", PART_FRAMES, SHT_PROGBITS, image->word_size);
    add_part(trailer, ".eh_frame_hdr", PART_FRAME_INDEX, SHT_PROGBITS, 4);
    add_section(trailer, ".inlay.bss",
                (GElf_Shdr){.sh_type = SHT_NOBITS,
                            SHF_ALLOC | SHF_WRITE,
                            out->data_address,
                            0,
                            out->data_size,
                            .sh_addralign = out->page_size});
    add_symbols(trailer, code_section);
    replace(trailer, image->section_names, &trailer->names);
    put_padding(&trailer->bytes, image->word_size);
}

static void put_section(Buffer *out, size_t word, const GElf_Shdr *section)
{
    put_uint(out, (uint64_t)section->sh_type << 32 | section->sh_name, 8);
    put_uint(out, section->sh_flags, word);
    put_uint(out, section->sh_addr, word);
    put_uint(out, section->sh_offset, word);
    put_uint(out, section->sh_size, word);
    put_uint(out, (uint64_t)section->sh_info << 32 | section->sh_link, 8);
    put_uint(out, section->sh_addralign, word);
    put_uint(out, section->sh_entsize, word);
}

/* Some programs look for an archive at the end of their own file. */
static Slice appended_data(const Image *image)
{
    uint64_t end = image->header.e_shoff + image->sections.count * image->header.e_shentsize;
    VEC_EACH (segment, image->segments)
        if (segment->p_type == PT_LOAD && segment->p_offset + segment->p_filesz > end)
            end = segment->p_offset + segment->p_filesz;
    VEC_EACH (section, image->sections)
        if (section->header.sh_type != SHT_NOBITS && section->header.sh_offset + section->header.sh_size > end)
            end = section->header.sh_offset + section->header.sh_size;
    return end < image->file.size ? (Slice){image->file.data + end, image->file.size - end} : (Slice){0};
}

static void write_zeros(FILE *stream, uint64_t count)
{
    static const char zeros[4096];
    for (size_t size; count; count -= size) {
        size = count < sizeof zeros ? count : sizeof zeros;
        (void)fwrite(zeros, 1, size, stream);
    }
}

void elf_output_write(ElfOutput *out, FILE *stream)
{
    enum { ENTRY_FIELD = 24, SEGMENT_COUNT_FIELD = 8, SECTION_COUNT_FIELD = 12 }; /* the counts follow three words */
    const Image *image = out->image;
    size_t word = image->word_size;
    elf_output_begin(out, PART_COUNT, 1);
    Buffer headers = program_headers(out);
    memcpy(out->segment.data, headers.data, headers.size);
    uint8_t *fields = out->original + ENTRY_FIELD;
    store_uint(fields, out->entry, word);
    store_uint(fields + word, out->offset, word);
    store_uint(fields + 3 * word + SEGMENT_COUNT_FIELD, headers.size / image->header.e_phentsize, 2);

    uint64_t segment_end = out->offset + out->segment.size;
    Trailer trailer = {out, .bytes.arena = image->arena, .offset = align_up(segment_end, word)};
    if (image->sections.count && image->section_names) {
        add_sections(&trailer);
        store_uint(fields + 2 * word, trailer.offset + trailer.bytes.size, word);
        store_uint(fields + 3 * word + SECTION_COUNT_FIELD, trailer.sections.count, 2);
        VEC_EACH (section, trailer.sections)
            put_section(&trailer.bytes, word, section);
    }
    Slice appended = appended_data(image);
    put_bytes(&trailer.bytes, appended.data, appended.size);

    (void)fwrite(out->original, 1, image->file.size, stream);
    write_zeros(stream, out->offset - image->file.size);
    (void)fwrite(out->segment.data, 1, out->segment.size, stream);
    write_zeros(stream, trailer.offset - segment_end);
    if (trailer.bytes.size)
        (void)fwrite(trailer.bytes.data, 1, trailer.bytes.size, stream);
}
