/* lines.c: turn DWARF's line programs into one table.
 *
 * libdw finds the units and their files, but the programs are run here. When a linker discards a function, its
 * sequence of rows stays behind at address 0, from where a long one reaches into real code. libdw sorts the rows of
 * all sequences together, after which the two cannot be told apart. */
#include "image/lines.h"
#include "base/bytes.h"
#include "base/sorted.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint64_t start, end;
} AddressRange;

/* Rows for one run of code. The last has line 0 and marks its end. */
typedef struct {
    uint64_t start;
    size_t first, count;
} Sequence;

typedef struct {
    const char *path;
    uint32_t id;
} KnownFile;

typedef struct {
    Arena *arena, scratch;
    LineTable table;
    Slice programs;
    VEC(AddressRange) code;
    VEC(LineRow) rows;
    VEC(Sequence) sequences;
    void *known_files; /* a search tree of KnownFile */
} Collector;

/* One compilation unit, and the header of its line program. */
typedef struct {
    const char *folder;
    Dwarf_Files *files;
    size_t file_count;
    uint32_t *file_ids; /* for each of its files, the index in the table plus one; 0 until the file is used */
    uint64_t address_unit, line_range, first_special;
    int64_t line_base;
    Slice operand_counts;
} Unit;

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

static const char *full_path(Arena *arena, const char *folder, const char *name)
{
    /* libdw has put the unit's folder in front of the files that are directly in it, and it may be relative. */
    size_t length = strlen(folder);
    bool is_complete = *name == '/' || !length || (strncmp(name, folder, length) == 0 && name[length] == '/');
    return tidy_path(arena, is_complete ? name : arena_printf(arena, "%s/%s", folder, name));
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const KnownFile *)a)->path, ((const KnownFile *)b)->path);
}

/* The index in the table, plus one, of one of the unit's files; or 0. */
static uint32_t file_id(Collector *all, Unit *unit, uint64_t index)
{
    if (index >= unit->file_count)
        return 0;
    const char *name = unit->file_ids[index] ? NULL : dwarf_filesrc(unit->files, index, NULL, NULL);
    if (name) {
        KnownFile *file = ARENA_NEW(&all->scratch, KnownFile, 1);
        *file = (KnownFile){full_path(&all->scratch, unit->folder, name), (uint32_t)all->table.files.count + 1};
        KnownFile **known = tsearch(file, &all->known_files, compare_files);
        if (known && *known == file)
            VEC_PUSH(all->arena, all->table.files, arena_printf(all->arena, "%s", file->path));
        unit->file_ids[index] = known ? (*known)->id : 0;
    }
    return unit->file_ids[index];
}

/* Linkers mark discarded code with the address 0, or with one that no code has. */
static bool is_code(const Collector *all, uint64_t address)
{
    for (size_t i = 0; address && i < all->code.count; i++)
        if (address >= all->code.items[i].start && address < all->code.items[i].end)
            return true;
    return false;
}

/* Keeps or drops the rows from `first` on, which still hold the unit's own numbers for files. */
static void end_sequence(Collector *all, Unit *unit, size_t first)
{
    LineRow *rows = &all->rows.items[first];
    size_t count = all->rows.count - first;
    if (!is_code(all, rows->address)) {
        all->rows.count = first;
        return;
    }
    for (LineRow *row = rows; row < rows + count; row++) {
        uint32_t id = row->line ? file_id(all, unit, row->file) : 0;
        *row = (LineRow){row->address, id ? id - 1 : 0, id ? row->line : 0};
    }
    VEC_PUSH(&all->scratch, all->sequences, (Sequence){rows->address, first, count});
}

typedef enum { STEP_SILENT, STEP_ROW, STEP_END } StepResult;

static StepResult run_extended(Reader *in, LineRow *state)
{
    Reader operands = reader_of(get_slice(in, get_uleb(in)));
    uint64_t opcode = get_uint(&operands, 1);
    if (opcode == DW_LNE_set_address && reader_left(&operands) <= sizeof state->address)
        state->address = get_uint(&operands, reader_left(&operands));
    return opcode == DW_LNE_end_sequence ? STEP_END : STEP_SILENT;
}

static StepResult run_opcode(Reader *in, const Unit *unit, LineRow *state)
{
    uint64_t opcode = get_uint(in, 1);
    if (opcode >= unit->first_special) {
        uint64_t special = opcode - unit->first_special;
        state->address += special / unit->line_range * unit->address_unit;
        state->line += (uint32_t)(unit->line_base + (int64_t)(special % unit->line_range));
        return STEP_ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended(in, state);
    case DW_LNS_copy:
        return STEP_ROW;
    case DW_LNS_advance_pc:
        state->address += get_uleb(in) * unit->address_unit;
        break;
    case DW_LNS_advance_line:
        state->line += (uint32_t)get_sleb(in);
        break;
    case DW_LNS_set_file:
        state->file = (uint32_t)get_uleb(in);
        break;
    case DW_LNS_const_add_pc:
        state->address += (UINT8_MAX - unit->first_special) / unit->line_range * unit->address_unit;
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += get_uint(in, 2);
        break;
    default:
        for (unsigned left = unit->operand_counts.data[opcode - 1]; left; left--)
            get_uleb(in);
    }
    return STEP_SILENT;
}

static void run_program(Collector *all, Unit *unit, Reader *in)
{
    const LineRow initial = {.file = 1, .line = 1};
    LineRow state = initial;
    size_t first = all->rows.count;
    while (reader_left(in)) {
        StepResult result = run_opcode(in, unit, &state);
        if (result == STEP_ROW)
            VEC_PUSH(&all->scratch, all->rows, state);
        if (result == STEP_END) {
            VEC_PUSH(&all->scratch, all->rows, (LineRow){.address = state.address});
            end_sequence(all, unit, first);
            first = all->rows.count;
            state = initial;
        }
    }
    all->rows.count = first;
}

/* Reads the header at `offset` into `unit`, and gives the program after it: an empty one if the header is bad. */
static Reader open_program(Slice programs, uint64_t offset, Unit *unit)
{
    Reader section = reader_of(programs);
    get_slice(&section, offset);
    uint64_t length = get_uint(&section, 4);
    size_t offset_size = length == UINT32_MAX ? 8 : 4;
    Reader program = reader_of(get_slice(&section, offset_size == 8 ? get_uint(&section, 8) : length));
    uint64_t version = get_uint(&program, 2);
    get_slice(&program, version >= 5 ? 2 : 0); /* the sizes of an address and of a segment selector */

    Reader header = reader_of(get_slice(&program, get_uint(&program, offset_size)));
    unit->address_unit = get_uint(&header, 1);
    get_slice(&header, version >= 4 ? 2 : 1); /* operations in a VLIW instruction, and the default for is_stmt */
    unit->line_base = get_int(&header, 1);
    unit->line_range = get_uint(&header, 1);
    unit->first_special = get_uint(&header, 1);
    unit->operand_counts = get_slice(&header, unit->first_special - 1);
    return header.failed || !unit->line_range ? (Reader){0} : program;
}

static void read_unit(Collector *all, Dwarf_Die *die)
{
    Unit unit = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(die, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        dwarf_getsrcfiles(die, &unit.files, &unit.file_count) != 0)
        return;
    const char *folder = dwarf_formstring(dwarf_attr(die, DW_AT_comp_dir, &attribute));
    unit.folder = folder ? folder : "";
    unit.file_ids = ARENA_NEW(&all->scratch, uint32_t, unit.file_count);
    Reader program = open_program(all->programs, offset, &unit);
    run_program(all, &unit, &program);
}

/* A debug file keeps the headers of the code's sections. libdw has already decompressed the line programs. */
static void find_sections(Collector *all, Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_flags & SHF_EXECINSTR)
            VEC_PUSH(&all->scratch, all->code, (AddressRange){header.sh_addr, header.sh_addr + header.sh_size});
        const char *name = elf_strptr(elf, names, header.sh_name);
        bool holds_programs = name && (strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0);
        Elf_Data *data = holds_programs ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf)
            all->programs = (Slice){data->d_buf, data->d_size};
    }
}

/* Of several rows at one address the last holds. A row that changes nothing is left out. */
static void add_row(Arena *arena, LineTable *table, LineRow row)
{
    if (table->rows.count && row.address < VEC_LAST(table->rows).address)
        return;
    if (table->rows.count && row.address == VEC_LAST(table->rows).address)
        table->rows.count--;
    LineRow previous = table->rows.count ? VEC_LAST(table->rows) : (LineRow){0};
    if (row.line != previous.line || row.file != previous.file)
        VEC_PUSH(arena, table->rows, row);
}

/* Where functions were folded into one, their sequences coincide, and the first describes the code. */
static void join_sequences(Collector *all)
{
    VEC_SORT(all->sequences);
    uint64_t end = 0;
    VEC_EACH (sequence, all->sequences) {
        if (sequence->start < end)
            continue;
        const LineRow *rows = &all->rows.items[sequence->first];
        end = rows[sequence->count - 1].address;
        for (size_t i = 0; i < sequence->count; i++)
            if (rows[i].address <= end)
                add_row(all->arena, &all->table, rows[i]);
    }
}

static void leave_to_arena(void *file)
{
    (void)file;
}

LineTable read_lines(Arena *arena, const char *path)
{
    Collector all = {.arena = arena};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return all.table;
    Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
    if (dwarf) {
        find_sections(&all, dwarf_getelf(dwarf));
        Dwarf_Die die;
        uint8_t type;
        for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
            if (type == DW_UT_compile || type == DW_UT_skeleton)
                read_unit(&all, &die);
        dwarf_end(dwarf);
    }
    close(fd);
    join_sequences(&all);
    tdestroy(all.known_files, leave_to_arena);
    arena_free(&all.scratch);
    return all.table;
}
