/* lines.c: turn DWARF's line programs into one table.
 *
 * libdw finds the units and their files, but the programs are run here. When a linker discards a function, its
 * sequence of rows stays behind at address 0, from where a long one reaches into real code. libdw sorts the rows of
 * all sequences together, after which the two cannot be told apart. */
#include "image/lines.h"
#include "base/sorted.h"
#include "image/fingerprint.h"

#include <dwarf.h>
#include <search.h>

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
    const DwarfFile *file;
    LineTable table;
    Slice programs;
    VEC(LineRow) rows;
    VEC(Sequence) sequences;
    void *known_files; /* a search tree of KnownFile */
} Collector;

/* One compilation unit, and the header of its line program. */
typedef struct {
    UnitFiles files;
    VEC(Slice) digests; /* for each of its files, if the header has a list that can be read; they may be empty */
    uint32_t *file_ids; /* for each of its files, the index in the table plus one; 0 until the file is used */
    uint64_t address_unit, line_range, first_special;
    int64_t line_base;
    bool starts_with_statements;
    Slice operand_counts;
} Unit;

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const KnownFile *)a)->path, ((const KnownFile *)b)->path);
}

/* The index in the table, plus one, of one of the unit's files; or 0. */
static uint32_t file_id(Collector *all, Unit *unit, uint64_t index)
{
    if (index >= unit->files.count)
        return 0;
    const char *path = unit->file_ids[index] ? NULL : unit_file_path(&all->scratch, &unit->files, index);
    if (path) {
        KnownFile *file = ARENA_NEW(&all->scratch, KnownFile, 1);
        *file = (KnownFile){path, (uint32_t)all->table.files.count + 1};
        KnownFile **known = tsearch(file, &all->known_files, compare_files);
        if (known && *known == file) {
            Slice digest = index < unit->digests.count ? unit->digests.items[index] : (Slice){0};
            digest.data = arena_copy(all->arena, digest.data, digest.size);
            VEC_PUSH(all->arena, all->table.files, arena_printf(all->arena, "%s", path));
            VEC_PUSH(all->arena, all->table.digests, digest);
        }
        unit->file_ids[index] = known ? (*known)->id : 0;
    }
    return unit->file_ids[index];
}

/* Keeps or drops the rows from `first` on, which still hold the unit's own numbers for files. */
static void end_sequence(Collector *all, Unit *unit, size_t first)
{
    LineRow *rows = &all->rows.items[first];
    size_t count = all->rows.count - first;
    if (!dwarf_file_has_code(all->file, rows->address)) {
        all->rows.count = first;
        return;
    }
    for (LineRow *row = rows; row < rows + count; row++) {
        uint32_t id = row->line ? file_id(all, unit, row->file) : 0;
        *row = (LineRow){row->address, id ? id - 1 : 0, id ? row->line : 0};
    }
    VEC_PUSH(&all->scratch, all->sequences, (Sequence){rows->address, first, count});
}

typedef enum { STEP_SILENT, STEP_FLIP_STATEMENT, STEP_ROW, STEP_END } StepResult;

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
    case DW_LNS_negate_stmt:
        return STEP_FLIP_STATEMENT;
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
    bool is_statement = unit->starts_with_statements, was_statement = false;
    while (reader_left(in)) {
        StepResult result = run_opcode(in, unit, &state);
        is_statement ^= result == STEP_FLIP_STATEMENT;
        if (result == STEP_ROW) {
            /* A row that has no code and starts no statement may be left over from the function before. */
            all->rows.count -=
                all->rows.count > first && !was_statement && VEC_LAST(all->rows).address == state.address;
            VEC_PUSH(&all->scratch, all->rows, state);
            was_statement = is_statement;
        }
        if (result == STEP_END) {
            VEC_PUSH(&all->scratch, all->rows, (LineRow){.address = state.address});
            end_sequence(all, unit, first);
            first = all->rows.count;
            state = initial;
            is_statement = unit->starts_with_statements;
        }
    }
    all->rows.count = first;
}

/* Gives the bytes of a value of fixed size, and passes over any other. */
static Slice get_field(Reader *in, uint64_t form, size_t offset_size)
{
    switch (form) {
    case DW_FORM_string:
        get_string(in);
        return (Slice){0};
    case DW_FORM_udata:
        get_uleb(in);
        return (Slice){0};
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        return get_slice(in, offset_size);
    case DW_FORM_data1:
        return get_slice(in, 1);
    case DW_FORM_data2:
        return get_slice(in, 2);
    case DW_FORM_data16:
        return get_slice(in, MD5_SIZE);
    default:
        in->failed = true;
        return (Slice){0};
    }
}

/* Reads one of the two lists in a header of DWARF 5, and keeps the MD5 of each entry, which libdw does not give. */
static void read_digests(Arena *arena, Reader *header, size_t offset_size, Unit *unit)
{
    uint64_t field_count = get_uint(header, 1);
    const Reader fields = *header;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        get_uleb(header);
    unit->digests.count = 0;
    for (uint64_t left = get_uleb(header); left && field_count && !header->failed; left--) {
        Slice digest = {0};
        Reader field = fields;
        for (uint64_t i = 0; i < field_count; i++) {
            bool is_digest = get_uleb(&field) == DW_LNCT_MD5;
            Slice value = get_field(header, get_uleb(&field), offset_size);
            /* Assemblers give zeros to the files that were not given a digest. */
            if (is_digest && value.size == MD5_SIZE && load_uint(value.data, sizeof(uint64_t)))
                digest = value;
        }
        if (!header->failed)
            VEC_PUSH(arena, unit->digests, digest);
    }
}

/* Reads the header at `offset` into `unit`, and gives the program after it: an empty one if the header is bad. */
static Reader open_program(Collector *all, uint64_t offset, Unit *unit)
{
    Reader section = reader_of(all->programs);
    get_slice(&section, offset);
    uint64_t length = get_uint(&section, 4);
    size_t offset_size = length == UINT32_MAX ? 8 : 4;
    Reader program = reader_of(get_slice(&section, offset_size == 8 ? get_uint(&section, 8) : length));
    uint64_t version = get_uint(&program, 2);
    get_slice(&program, version >= 5 ? 2 : 0); /* the sizes of an address and of a segment selector */

    Reader header = reader_of(get_slice(&program, get_uint(&program, offset_size)));
    unit->address_unit = get_uint(&header, 1);
    get_slice(&header, version >= 4 ? 1 : 0); /* operations in a VLIW instruction */
    unit->starts_with_statements = get_uint(&header, 1);
    unit->line_base = get_int(&header, 1);
    unit->line_range = get_uint(&header, 1);
    unit->first_special = get_uint(&header, 1);
    unit->operand_counts = get_slice(&header, unit->first_special - 1);
    if (header.failed || !unit->line_range)
        return (Reader){0};
    if (version >= 5) {
        read_digests(&all->scratch, &header, offset_size, unit); /* the folders */
        read_digests(&all->scratch, &header, offset_size, unit);
    }
    return program;
}

static void read_unit(Collector *all, Dwarf_Die *die)
{
    Unit unit = {.files = read_unit_files(die)};
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!unit.files.count || dwarf_formudata(dwarf_attr(die, DW_AT_stmt_list, &attribute), &offset) != 0)
        return;
    unit.file_ids = ARENA_NEW(&all->scratch, uint32_t, unit.files.count);
    Reader program = open_program(all, offset, &unit);
    run_program(all, &unit, &program);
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

static void add_openings(Arena *arena, LineTable *table, const LineRow *rows, const LineRow *end)
{
    for (const LineRow *row = rows; row + 1 < end; row++) {
        bool is_first = !table->openings.count || row->address > VEC_LAST(table->openings).address;
        if (is_first && row->line && row->address == row[1].address)
            VEC_PUSH(arena, table->openings, *row);
    }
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
        add_openings(all->arena, &all->table, rows, rows + sequence->count - 1);
    }
}

static void leave_to_arena(void *file)
{
    (void)file;
}

LineTable read_lines_of(Arena *arena, const DwarfFile *file)
{
    Collector all = {.arena = arena, .file = file};
    /* libdw has already decompressed the line programs. */
    Elf_Data *programs = elf_getdata(find_debug_section(dwarf_getelf(file->dwarf), "line"), NULL);
    if (programs && programs->d_buf)
        all.programs = (Slice){programs->d_buf, programs->d_size};
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(file->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            read_unit(&all, &die);
    join_sequences(&all);
    tdestroy(all.known_files, leave_to_arena);
    arena_free(&all.scratch);
    return all.table;
}

LineTable read_lines(Arena *arena, const char *path)
{
    DwarfFile file;
    LineTable table = dwarf_file_open(arena, path, &file) ? read_lines_of(arena, &file) : (LineTable){0};
    dwarf_file_close(&file);
    return table;
}
