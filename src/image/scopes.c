/* scopes.c: flatten each unit's tree of functions and inlined calls into rows, when an address in it is first asked
 * for.
 *
 * libdw's own search walks the tree anew for each address, and a report asks for millions. */
#include "image/scopes.h"
#include "base/sorted.h"

#include <dwarf.h>

/* A row holds from its address up to the next row's. */
typedef struct {
    uint64_t address;
    const Scope *scope;
} ScopeRow;

typedef struct {
    Dwarf_Die die;
    bool is_read;
    VEC(ScopeRow) rows;
} Unit;

typedef struct {
    AddressRange range;
    Unit *unit;
} UnitRange;

struct Scopes {
    Arena *arena;
    const DwarfFile *file;
    VEC(UnitRange) ranges; /* by address */
};

typedef struct {
    AddressRange range;
    const Scope *scope;
} ScopeRange;

/* The reading of one unit. */
typedef struct {
    Scopes *scopes;
    Arena scratch;
    UnitFiles files;
    const char **paths;     /* of those files, once they are used */
    VEC(ScopeRange) ranges; /* a scope's come before those of the scopes in it */
} Walk;

/* Gives the entry's next range of real code. `position` starts at 0. */
static bool next_range(const Scopes *scopes, Dwarf_Die *die, ptrdiff_t *position, Dwarf_Addr *base, AddressRange *range)
{
    while ((*position = dwarf_ranges(die, *position, base, &range->start, &range->end)) > 0)
        if (range->start < range->end && dwarf_file_has_code(scopes->file, range->start))
            return true;
    return false;
}

Scopes *scopes_new(Arena *arena, const DwarfFile *file)
{
    Scopes *scopes = ARENA_NEW(arena, Scopes, 1);
    *scopes = (Scopes){.arena = arena, .file = file};
    Dwarf_Die die;
    for (Dwarf_CU *header = NULL; dwarf_get_units(file->dwarf, header, &header, NULL, NULL, &die, NULL) == 0;) {
        UnitRange part = {.unit = arena_copy(arena, &(Unit){.die = die}, sizeof(Unit))};
        Dwarf_Addr base = 0;
        for (ptrdiff_t position = 0; next_range(scopes, &die, &position, &base, &part.range);)
            VEC_PUSH(arena, scopes->ranges, part);
    }
    VEC_SORT(scopes->ranges);
    return scopes;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value : otherwise;
}

static const char *name_of(Dwarf_Die *die)
{
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    Dwarf_Attribute attribute;
    for (size_t i = 0; i < COUNT_OF(kinds) && !name; i++)
        name = dwarf_formstring(dwarf_attr_integrate(die, kinds[i], &attribute));
    return name ? name : "";
}

static const char *path_of(Walk *walk, uint64_t index)
{
    if (index >= walk->files.count)
        return "";
    if (!walk->paths[index])
        walk->paths[index] = unit_file_path(walk->scopes->arena, &walk->files, index);
    return walk->paths[index] ? walk->paths[index] : "";
}

/* Gives NULL if the entry has no code: it is abstract, or the linker has discarded it. */
static const Scope *add_scope(Walk *walk, Dwarf_Die *die, const Scope *caller)
{
    Scope *scope = NULL;
    AddressRange range;
    Dwarf_Addr base = 0;
    for (ptrdiff_t position = 0; next_range(walk->scopes, die, &position, &base, &range);) {
        if (!scope) {
            scope = ARENA_NEW(walk->scopes->arena, Scope, 1);
            *scope = (Scope){caller, name_of(die), path_of(walk, number_of(die, DW_AT_call_file, UINT64_MAX)),
                             (uint32_t)number_of(die, DW_AT_call_line, 0)};
        }
        VEC_PUSH(&walk->scratch, walk->ranges, (ScopeRange){range, scope});
    }
    return scope;
}

/* Most of a C++ unit describes types, and only one that is local to a function can have code defined in it. */
static bool may_hold_code(Dwarf_Die *die, bool is_in_function, bool has_code_in_types)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        return !dwarf_hasattr(die, DW_AT_declaration);
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return is_in_function || has_code_in_types;
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return true;
    default:
        return false;
    }
}

static void walk_tree(Walk *walk, Dwarf_Die *root)
{
    typedef struct {
        Dwarf_Die die;
        const Scope *within;
        bool is_in_function; /* even in one that has no code */
    } Pending;
    VEC(Pending) pending = {0};
    bool has_code_in_types = dwarf_srclang(root) == DW_LANG_Rust;
    Dwarf_Die other;
    if (dwarf_child(root, &other) == 0)
        VEC_PUSH(&walk->scratch, pending, (Pending){.die = other});
    while (pending.count) {
        Pending entry = pending.items[--pending.count];
        if (dwarf_siblingof(&entry.die, &other) == 0)
            VEC_PUSH(&walk->scratch, pending, (Pending){other, entry.within, entry.is_in_function});
        if (!may_hold_code(&entry.die, entry.is_in_function, has_code_in_types))
            continue;
        int tag = dwarf_tag(&entry.die);
        if (tag == DW_TAG_subprogram)
            entry.within = add_scope(walk, &entry.die, NULL);
        else if (tag == DW_TAG_inlined_subroutine && entry.within)
            entry.within = add_scope(walk, &entry.die, entry.within);
        if (dwarf_child(&entry.die, &other) == 0)
            VEC_PUSH(&walk->scratch, pending,
                     (Pending){other, entry.within, entry.is_in_function || tag == DW_TAG_subprogram});
    }
}

static void add_row(Arena *arena, Unit *unit, ScopeRow row)
{
    if (unit->rows.count && row.address <= VEC_LAST(unit->rows).address)
        VEC_LAST(unit->rows).scope = row.scope;
    else
        VEC_PUSH(arena, unit->rows, row);
}

/* Of the ranges that hold an address, the one that started last is the innermost. */
static void flatten(Walk *walk, Unit *unit)
{
    VEC_SORT(walk->ranges);
    VEC_PUSH(&walk->scratch, walk->ranges, (ScopeRange){{UINT64_MAX, UINT64_MAX}, NULL});
    VEC(ScopeRange) open = {0};
    VEC_EACH (next, walk->ranges) {
        while (open.count && VEC_LAST(open).range.end <= next->range.start) {
            uint64_t end = open.items[--open.count].range.end;
            add_row(walk->scopes->arena, unit, (ScopeRow){end, open.count ? VEC_LAST(open).scope : NULL});
        }
        add_row(walk->scopes->arena, unit, (ScopeRow){next->range.start, next->scope});
        VEC_PUSH(&walk->scratch, open, *next);
    }
}

static void read_unit(Scopes *scopes, Unit *unit)
{
    Walk walk = {scopes, .files = read_unit_files(&unit->die)};
    walk.paths = ARENA_NEW(&walk.scratch, const char *, walk.files.count);
    Dwarf_Die split = {0};
    bool is_split = dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr;
    walk_tree(&walk, is_split ? &split : &unit->die);
    flatten(&walk, unit);
    unit->is_read = true;
    arena_free(&walk.scratch);
}

const Scope *scope_at(Scopes *scopes, uint64_t address)
{
    size_t after = VEC_COUNT_BELOW(scopes->ranges, address + 1);
    if (!after || address >= scopes->ranges.items[after - 1].range.end)
        return NULL;
    Unit *unit = scopes->ranges.items[after - 1].unit;
    if (!unit->is_read)
        read_unit(scopes, unit);
    after = VEC_COUNT_BELOW(unit->rows, address + 1);
    return after ? unit->rows.items[after - 1].scope : NULL;
}
