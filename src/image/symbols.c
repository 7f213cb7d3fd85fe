/* symbols.c: the names of code, from the file's own tables and from its separate debug file. */
#include "base/file.h"
#include "base/sorted.h"
#include "image/debug_file.h"
#include "image/tables.h"

#include <string.h>

/* The table's size is stated nowhere: it ends with the last hash chain. */
static uint64_t count_by_gnu_hash(const Image *image, uint64_t address)
{
    Reader in = reader_of(image_bytes_at(image, address));
    uint64_t bucket_count = get_uint(&in, 4), first_hashed = get_uint(&in, 4), bloom_words = get_uint(&in, 4);
    get_slice(&in, 4 + bloom_words * image->word_size);
    uint64_t last = 0;
    for (uint64_t i = 0; i < bucket_count && !in.failed; i++) {
        uint64_t chain = get_uint(&in, 4);
        last = chain > last ? chain : last;
    }
    if (last < first_hashed)
        return first_hashed;
    get_slice(&in, 4 * (last - first_hashed));
    while (!in.failed && !(get_uint(&in, 4) & 1))
        last++;
    return last + 1;
}

static uint64_t count_dynamic_symbols(const Image *image)
{
    uint64_t hash = image_dynamic_value(image, DT_HASH), gnu_hash = image_dynamic_value(image, DT_GNU_HASH);
    if (!hash)
        return gnu_hash ? count_by_gnu_hash(image, gnu_hash) : 0;
    Reader in = reader_of(image_bytes_at(image, hash + 4));
    return get_uint(&in, 4);
}

SymbolTable dynamic_symbols(const Image *image)
{
    uint64_t address = image_dynamic_value(image, DT_SYMTAB);
    if (!address)
        return (SymbolTable){0};
    /* Relocations may name symbols past the hashed ones, so the data takes in the rest of the segment. */
    size_t symbol_size = gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT);
    size_t room = image_bytes_at(image, address).size / symbol_size;
    uint64_t count = count_dynamic_symbols(image);
    return (SymbolTable){image_table_at(image, address, room * symbol_size, ELF_T_SYM), count < room ? count : room,
                         image_bytes_at(image, image_dynamic_value(image, DT_STRTAB))};
}

const char *symbol_name(const SymbolTable *table, const GElf_Sym *symbol)
{
    Reader in = reader_of(table->names);
    get_slice(&in, symbol->st_name);
    return get_string(&in);
}

/* Assemblers for ARM note where each kind of code, and data, begins. */
static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && name[1] && (!name[2] || name[2] == '.');
}

static void add_symbols(Image *image, const SymbolTable *table, bool is_dynamic)
{
    GElf_Sym entry;
    for (size_t i = 1; i < table->count && gelf_getsym(table->symbols, (int)i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        const char *name = symbol_name(table, &entry);
        const GElf_Phdr *segment = image_segment_at(image, entry.st_value);
        if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS || !segment || !(segment->p_flags & PF_X) ||
            !(is_function || (type == STT_NOTYPE && *name && !is_mapping_symbol(name))))
            continue;
        bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        name = arena_copy(image->arena, name, strlen(name) + 1);
        uint8_t mode = (uint8_t)(entry.st_value & image->mode_mask);
        VEC_PUSH(
            image->arena, image->symbols,
            (Symbol){entry.st_value - mode, entry.st_size, name, is_function, is_dynamic && !is_local, is_local, mode});
    }
}

static bool add_static_symbols(Image *image, Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL), *names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        if (!symbols || !names || !names->d_buf)
            return false;
        size_t count = symbols->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
        add_symbols(image, &(SymbolTable){symbols, count, {names->d_buf, names->d_size}}, false);
        return true;
    }
    return false;
}

static void add_debug_file_symbols(Image *image, const char *path)
{
    MappedFile file;
    Error ignored; /* the names are welcome but not needed */
    if (!path || !file_map(path, &file, &ignored))
        return;
    Elf *elf = elf_memory((char *)file.bytes.data, file.bytes.size);
    GElf_Ehdr header;
    if (gelf_getehdr(elf, &header))
        image->mode_mask = mode_mask_of(&header);
    add_static_symbols(image, elf);
    elf_end(elf);
    file_unmap(&file);
}

void read_symbols(Image *image)
{
    SymbolTable dynamic = dynamic_symbols(image);
    add_symbols(image, &dynamic, true);
    if (!add_static_symbols(image, image->elf))
        add_debug_file_symbols(image, find_debug_file(image->arena, image->path));
}

Image image_of_symbols(Arena *arena, const char *path)
{
    /* A debug file's segments cannot be relied on, so all of memory is taken for code. */
    Image image = image_of_code(arena, path, (Slice){NULL, SIZE_MAX}, 0, 0);
    add_debug_file_symbols(&image, path);
    VEC_SORT(image.symbols);
    return image;
}

/* Among aliases, people know the public name, and the one with the fewest leading underscores. */
static size_t obscurity(const Symbol *symbol)
{
    enum { LOCAL = 1 << 8, INTERNAL = 1 << 9, LABEL = 1 << 10 };
    return strspn(symbol->name, "_") + (symbol->is_local ? LOCAL : 0) + (symbol->is_exported ? 0 : INTERNAL) +
           (symbol->is_function ? 0 : LABEL);
}

const Symbol *image_symbol_at(const Image *image, uint64_t address)
{
    const Symbol *best = NULL;
    for (size_t i = VEC_COUNT_BELOW(image->symbols, address);
         i < image->symbols.count && image->symbols.items[i].address == address; i++)
        if (!best || obscurity(&image->symbols.items[i]) < obscurity(best))
            best = &image->symbols.items[i];
    return best;
}

bool image_imports(const Image *image, const char *name)
{
    VEC_EACH (import, image->imports)
        if (strcmp(*import, name) == 0)
            return true;
    return false;
}

bool image_exports(const Image *image, const char *name)
{
    VEC_EACH (symbol, image->symbols)
        if (symbol->is_exported && strcmp(symbol->name, name) == 0)
            return true;
    return false;
}
