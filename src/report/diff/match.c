/* match.c: functions are sorted into families by module and name, and a family is split by source file if it can be.
 *
 * Wherever it is in doubt which function became which, they share a row: a sum is blunter, but never wrong. */
#include "report/diff/match.h"
#include "base/sorted.h"
#include "image/demangle.h"
#include "report/diff/stable_names.h"
#include "report/names.h"
#include "report/spell.h"

#define POOLED_NAME "[nameless]"

/* The files of both sides that have one unversioned name. */
typedef struct {
    const char *paths[SIDES]; /* the first of each side, or NULL */
    uint64_t content_hash;
    bool has_changed; /* they are not all the same file */
    uint32_t same_as; /* its own index, unless it is a program that has been renamed */
} Kin;

typedef struct {
    Side side;
    FunctionId id;
    const char *file; /* or NULL */
} Member;

typedef struct {
    const char *name;
    bool has_symbol;
    VEC(Member) members; /* the old ones first */
} Family;

typedef struct {
    Diff *diff;
    Arena *arena;
    VEC(Kin) kins;
    Keys kin_keys;
    VEC(Family) families;
    Keys family_keys;
    uint32_t **rows;
} Matcher;

static uint32_t find_kin(Matcher *matcher, const char *path)
{
    const char *name = unversioned_name(matcher->arena, path);
    uint32_t id = key_number(matcher->arena, &matcher->kin_keys, name, strlen(name));
    if (id == matcher->kins.count)
        VEC_PUSH(matcher->arena, matcher->kins, (Kin){.same_as = id});
    return id;
}

static void add_modules(Matcher *matcher, Side side)
{
    VEC_EACH (module, matcher->diff->reports[side].profile.modules) {
        const ModuleMap *map = &module->map;
        uint32_t id = find_kin(matcher, map->path);
        Kin *kin = &matcher->kins.items[id];
        bool is_first = !kin->paths[OLD] && !kin->paths[NEW];
        kin->has_changed |= is_generated(map) || (!is_first && kin->content_hash != map->content_hash);
        kin->content_hash = map->content_hash;
        kin->paths[side] = kin->paths[side] ? kin->paths[side] : map->path;
    }
}

/* NULL unless exactly one program ran on this side alone. */
static Kin *lone_program(const Matcher *matcher, Side side)
{
    Kin *found = NULL;
    VEC_EACH (kin, matcher->kins) {
        const char *path = kin->paths[side];
        if (!path || kin->paths[!side] || *path != '/' || is_library(path))
            continue;
        if (found)
            return NULL;
        found = kin;
    }
    return found;
}

static void pair_renamed_program(Matcher *matcher)
{
    Kin *old = lone_program(matcher, OLD), *new = lone_program(matcher, NEW);
    if (!old || !new)
        return;
    old->same_as = new->same_as;
    new->paths[OLD] = old->paths[OLD];
    new->has_changed |= old->has_changed || old->content_hash != new->content_hash;
}

static void add_function(Matcher *matcher, Side side, FunctionId id)
{
    Arena *arena = matcher->arena;
    const Report *report = &matcher->diff->reports[side];
    FunctionInfo info = function_info(report, id);
    uint32_t own_kin = find_kin(matcher, info.path), kin = matcher->kins.items[own_kin].same_as;
    bool has_symbol = info.region && *info.region->name;
    bool is_pooled = !has_symbol && (matcher->kins.items[kin].has_changed || !*info.path);
    const char *name = has_symbol  ? demangle(arena, without_clone_suffixes(arena, info.region->name), true)
                       : is_pooled ? POOLED_NAME
                                   : function_label(report, id);
    const char *key = has_symbol ? arena_printf(arena, "%u %s", kin, name)
                                 : arena_printf(arena, "%u@%jx", kin, is_pooled ? UINTMAX_MAX : info.place.address);
    uint32_t family = key_number(arena, &matcher->family_keys, key, strlen(key));
    if (family == matcher->families.count)
        VEC_PUSH(arena, matcher->families, (Family){.has_symbol = has_symbol});
    matcher->families.items[family].name = name;
    VEC_PUSH(arena, matcher->families.items[family].members, (Member){.side = side, .id = id});
}

static bool is_only_on(const Family *family, Side side)
{
    return family->members.count && family->members.items[0].side == side && VEC_LAST(family->members).side == side;
}

/* Joins a family that only ran before with one of its name that only runs now, if neither has a rival. */
static void follow_moves(Matcher *matcher)
{
    typedef struct {
        Family *families[SIDES];
        size_t count;
    } Strays;
    VEC(Strays) strays = {0};
    Keys names = {0};
    VEC_EACH (family, matcher->families) {
        if (!family->has_symbol || !(is_only_on(family, OLD) || is_only_on(family, NEW)))
            continue;
        uint32_t id = key_number(matcher->arena, &names, family->name, strlen(family->name));
        if (id == strays.count)
            VEC_PUSH(matcher->arena, strays, (Strays){0});
        strays.items[id].families[family->members.items[0].side] = family;
        strays.items[id].count++;
    }
    VEC_EACH (named, strays) {
        if (named->count != SIDES || !named->families[OLD] || !named->families[NEW])
            continue;
        VEC_EACH (member, named->families[NEW]->members)
            VEC_PUSH(matcher->arena, named->families[OLD]->members, *member);
        named->families[NEW]->members.count = 0;
    }
}

static bool is_header(const char *path)
{
    const char *ending = strrchr(basename(path), '.');
    return !ending || ending[1] == 'h' || strcmp(ending, ".tcc") == 0;
}

/* A function can begin with code that was inlined from a header, so this looks on for a file that is not one. */
static const char *source_file(const Report *report, FunctionId id)
{
    FunctionInfo info = function_info(report, id);
    const ModuleMap *map = &info.module->module->map;
    const char *first = line_at(report, info.place).file;
    bool is_last = info.region == &VEC_LAST(map->regions);
    for (size_t i = VEC_COUNT_BELOW(map->lines, info.place.address); first && is_header(first); i++) {
        if (i == map->lines.count || (!is_last && map->lines.items[i].address >= info.region[1].address))
            break;
        const MapLine *row = &map->lines.items[i];
        if (row->line && !is_header(map->files.items[row->file]))
            return map->files.items[row->file];
    }
    return first;
}

static const char *last_parts(const char *path, size_t count)
{
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && !--count)
            return at;
    return path;
}

/* How many different files a side's members have, going by their last `depth` parts. SIDES is both together. */
static size_t count_files(const Family *family, Side side, size_t depth)
{
    Arena scratch = {0};
    Keys files = {0};
    VEC_EACH (member, family->members) {
        const char *file = last_parts(member->file, depth);
        if (side == SIDES || member->side == side)
            key_number(&scratch, &files, file, strlen(file));
    }
    arena_free(&scratch);
    return files.count;
}

/* How many parts of their paths tell the members' files apart, wherever each side was built. 0 if they should stay
 * together: they have one file, or an unknown one, or each side has a file that the other lacks. */
static size_t depth_to_split(const Matcher *matcher, const Family *family)
{
    if (!family->has_symbol || family->members.count <= 1)
        return 0;
    VEC_EACH (member, family->members)
        if (!(member->file = source_file(&matcher->diff->reports[member->side], member->id)))
            return 0;
    size_t old = count_files(family, OLD, SIZE_MAX), new = count_files(family, NEW, SIZE_MAX), depth = 1;
    while (count_files(family, OLD, depth) < old || count_files(family, NEW, depth) < new)
        depth++;
    size_t most = old > new ? old : new;
    return most > 1 && count_files(family, SIDES, depth) == most ? depth : 0;
}

static void add_rows(Matcher *matcher, const Family *family)
{
    Diff *diff = matcher->diff;
    size_t depth = depth_to_split(matcher, family), first_row = diff->rows.count;
    Arena scratch = {0};
    Keys files = {0};
    VEC_EACH (member, family->members) {
        const char *file = depth ? last_parts(member->file, depth) : "";
        size_t row = first_row + key_number(&scratch, &files, file, strlen(file));
        if (row == diff->rows.count)
            VEC_PUSH(&diff->arena, diff->rows, (DiffRow){.function = family->name, .file = file});
        diff->rows.items[row].module = function_info(&diff->reports[member->side], member->id).path;
        diff->rows.items[row].ran[member->side] = true;
        matcher->rows[member->side][member->id] = (uint32_t)row;
    }
    arena_free(&scratch);
}

static void note_c_library(const Matcher *matcher)
{
    VEC_EACH (kin, matcher->kins) {
        const char *name = kin->paths[OLD] && kin->paths[NEW] ? unversioned_name(matcher->arena, kin->paths[NEW]) : "";
        if (kin->has_changed && (strcmp(name, "libc.so") == 0 || has_prefix(name, "ld-musl-")))
            VEC_PUSH(matcher->arena, matcher->diff->notes,
                     arena_printf(matcher->arena, "The C library (%s) differs, which changes the counts in it.",
                                  printable(matcher->arena, basename(kin->paths[NEW]))));
    }
}

void match_functions(Diff *diff, uint32_t *rows[SIDES])
{
    Matcher matcher = {.diff = diff, .arena = &diff->arena, .rows = rows};
    for (Side side = OLD; side < SIDES; side++)
        add_modules(&matcher, side);
    pair_renamed_program(&matcher);
    note_c_library(&matcher);
    for (Side side = OLD; side < SIDES; side++) {
        size_t count = function_count(&diff->reports[side]);
        rows[side] = ARENA_NEW(&diff->arena, uint32_t, count);
        for (FunctionId id = 0; id < count; id++)
            add_function(&matcher, side, id);
    }
    follow_moves(&matcher);
    VEC_EACH (family, matcher.families)
        add_rows(&matcher, family);
}
