/* probe_image.c: read a tool's linked probes, and point their per-thread variables at the window. */
#include "tool/probe_image.h"

#include "image/image.h"

#include <xxhash.h>

static void add_symbols(Arena *arena, const Image *image, ProbeImage *out)
{
    GElf_Shdr header;
    GElf_Sym entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB ? elf_getdata(section, NULL) : NULL;
        for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
            int type = GELF_ST_TYPE(entry.st_info);
            const char *name = elf_strptr(image->elf, header.sh_link, entry.st_name);
            if (name && entry.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT || type == STT_TLS))
                VEC_PUSH(
                    arena, out->symbols,
                    (ProbeSymbol){arena_printf(arena, "%s", name),
                                  type == STT_TLS ? probe_header(out)->variables_room - entry.st_value : entry.st_value,
                                  entry.st_size, type == STT_FUNC, type == STT_TLS});
        }
    }
}

static bool read_linked(Arena *arena, const Image *image, ProbeImage *out, Error *err)
{
    enum { SHORT_DISTANCE = 4096, LONG_DISTANCE_STEP = 65536 };
    const GElf_Phdr *variables = image_segment(image, PT_TLS);
    uint64_t room = variables ? align_up(variables->p_memsz, variables->p_align) : 0;
    const Probing *probing = out->target->probes;
    uint64_t control_block = align_up(2 * image->word_size, variables && variables->p_align ? variables->p_align : 1);
    if (probing->place_variables && !out->target->is_firmware && room + control_block >= SHORT_DISTANCE)
        room = align_up(room + control_block, LONG_DISTANCE_STEP) - control_block;
    out->start = image_segment(image, PT_LOAD)->p_vaddr;
    out->constant_size = image_segment(image, PT_LOAD)->p_filesz;
    Reader ends = reader_of(image_bytes_at(image, out->start + offsetof(ProbeHeader, end)));
    size_t size = get_uint(&ends, sizeof(WordSlot)) - out->start;
    if (size > PROBES_END - PROBES_START)
        return fail(err, "%s: the probes and their variables take more than %d KiB; get large ones from inlay_allocate",
                    image->path, (PROBES_END - PROBES_START) >> 10);
    if (room > PROBES_MOST_VARIABLES)
        return fail(err, "%s: the per-thread variables take more than %d KiB; get large ones from inlay_keep",
                    image->path, PROBES_MOST_VARIABLES >> 10);
    memset(put_space(&out->bytes, size), 0, size);
    VEC_EACH (segment, image->segments)
        if (segment->p_type == PT_LOAD)
            memcpy(probe_image_at(out, segment->p_vaddr), image->file.data + segment->p_offset, segment->p_filesz);
    ProbeHeader *header = probe_header(out);
    header->variables_room = room;
    add_symbols(arena, image, out);
    uint8_t *code = probe_image_at(out, header->code);
    if (probing->place_variables)
        probing->place_variables(code, header->code_end - header->code, (uint32_t)(room + control_block));
    else
        probing->use_window(code, header->code_end - header->code);
    probe_image_find_sums(image->elf, out);
    if (probing->address_relocation)
        probe_image_find_addresses(image->elf, out);
    return true;
}

bool probe_image_read(Arena *arena, const Target *target, const char *name, Slice file, bool uses_vectors,
                      ProbeImage *out, Error *err)
{
    Arena scratch = {0};
    Image image;
    *out = (ProbeImage){.bytes.arena = arena, .target = target};
    bool is_read = image_open(&scratch, name, file, &image, err) && read_linked(arena, &image, out, err);
    image_close(&image);
    arena_free(&scratch);
    if (!is_read)
        return false;
    bool watches_ends = probe_image_find(out, "inlay_on_thread_end") || probe_image_find(out, "inlay_on_program_end");
    probe_header(out)->traits = (uses_vectors ? PROBES_USE_VECTORS : 0U) | (watches_ends ? PROBES_WATCH_ENDS : 0U) |
                                (probe_image_find(out, "inlay_print") ? PROBES_PRINT : 0U);
    return true;
}

const ProbeSymbol *probe_image_find(const ProbeImage *image, const char *name)
{
    VEC_EACH (symbol, image->symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

const ProbeSymbol *probe_image_find_variable(const ProbeImage *image, const char *name, bool is_per_thread, size_t size)
{
    VEC_EACH (symbol, image->symbols)
        if (!symbol->is_function && symbol->is_per_thread == is_per_thread && symbol->size == size &&
            strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

void probe_image_put(const ProbeImage *image, Buffer *out)
{
    size_t size = image->bytes.size;
    while (size > probe_header(image)->data_end - image->start && !image->bytes.data[size - 1])
        size--;
    ProbeHeader header = *probe_header(image);
    header.identity = XXH3_64bits(image->bytes.data, size) | 1;
    header.data_end = image->start + size;
    put_bytes(out, &header, sizeof header);
    put_bytes(out, image->bytes.data + sizeof header, size - sizeof header);
}
