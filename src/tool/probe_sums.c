/* probe_sums.c: find the per-thread variables whose adds can be spread over stripes (abi/probes.h).
 *
 * The stripes are gathered when a thread ends, so nothing may read such a variable before. The linker's relocations
 * tell which functions mention it. */
#include "tool/probe_image.h"

#include <gelf.h>

static Snippet snippet_of(Arena *scratch, const ProbeImage *image, const ProbeSymbol *function)
{
    Slice code = {probe_image_at(image, function->address), function->size};
    return image->target->probes->make_snippet(scratch, code, function->address);
}

static bool needs_no_sum(Arena *scratch, const ProbeImage *image, uint64_t address)
{
    VEC_EACH (symbol, image->symbols)
        if (symbol->is_function && address - symbol->address < symbol->size)
            return strcmp(symbol->name, "inlay_on_thread_end") == 0 ||
                   strcmp(symbol->name, "inlay_on_program_end") == 0 || snippet_of(scratch, image, symbol).add_count;
    return false;
}

static bool is_only_summed(Arena *scratch, Elf *elf, const ProbeImage *image, int32_t word)
{
    uint64_t offset = probe_header(image)->variables_room + (uint64_t)(int64_t)word;
    bool is_mentioned = false;
    GElf_Shdr header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            if (!gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) ||
                GELF_ST_TYPE(symbol.st_info) != STT_TLS || offset - symbol.st_value >= symbol.st_size)
                continue;
            if (!needs_no_sum(scratch, image, relocation.r_offset))
                return false;
            is_mentioned = true;
        }
    }
    return is_mentioned;
}

void probe_image_find_sums(Elf *elf, ProbeImage *image)
{
    Arena scratch = {0};
    size_t count = 0;
    VEC_EACH (symbol, image->symbols) {
        if (!symbol->is_function || !has_prefix(symbol->name, "inlay_probe_"))
            continue;
        Snippet snippet = snippet_of(&scratch, image, symbol);
        for (const SnippetAdd *add = snippet.adds; add < snippet.adds + snippet.add_count; add++)
            if (count < MOST_SUMS && add->word == (int16_t)add->word &&
                probe_image_stripe(image, add->word, 0) == add->word && is_only_summed(&scratch, elf, image, add->word))
                image->summed[count++] = (int16_t)add->word;
    }
    arena_free(&scratch);
    if (count)
        memcpy(probe_image_at(image, probe_image_find(image, "inlay_summed")->address), image->summed,
               sizeof image->summed);
}

int32_t probe_image_stripe(const ProbeImage *image, int32_t word, uint32_t number)
{
    for (size_t row = 0; row < MOST_SUMS; row++)
        if (image->summed[row] == word)
            return PROBE_SUMS + (int32_t)((row * SUM_STRIPES + number % SUM_STRIPES) * sizeof(uint64_t));
    return word;
}
