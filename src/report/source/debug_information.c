/* debug_information.c: give names and lines to the modules that had none when they were translated.
 *
 * Only the maps in memory change, never the profile. A name that the profile has is kept. */
#include "image/lines.h"
#include "report/source/debuginfod.h"
#include "report/source/finder.h"
#include "report/source/list.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

static bool check_places(const Strings *places, const char *option, Error *err)
{
    VEC_EACH (place, *places)
        if (access(*place, R_OK) != 0)
            return fail(err, "%s: cannot read: %s; check the path that follows %s", *place, strerror(errno), option);
    return true;
}

static bool was_translated_from(Finder *finder, const ModuleMap *map, const char *path)
{
    const Image *original = find_local_original(finder, map);
    return original && original->path == path &&
           XXH3_64bits(original->file.data, original->file.size) == map->content_hash;
}

static void add_names(Arena *arena, ModuleMap *map, const char *path)
{
    Image names = image_of_symbols(arena, path);
    VEC_EACH (region, map->regions) {
        const Symbol *symbol = *region->name ? NULL : image_symbol_at(&names, region->address);
        if (symbol)
            region->name = symbol->name;
    }
}

static void add_lines(Arena *arena, ModuleMap *map, const DwarfFile *dwarf)
{
    LineTable table = read_lines_of(arena, dwarf);
    map->files.count = map->fingerprints.count = 0;
    for (size_t i = 0; i < table.files.count; i++) {
        VEC_PUSH(arena, map->files, table.files.items[i]);
        VEC_PUSH(arena, map->fingerprints, table.digests.items[i]);
    }
    VEC_EACH (row, table.rows)
        VEC_PUSH(arena, map->lines, (MapLine){row->address, row->file, row->line});
    VEC_EACH (row, table.openings)
        map_offer_opening(arena, map, (MapLine){row->address, row->file, row->line});
    map->has_lines = map->lines.count;
}

/* Gives whether a file other than the module's own was found. */
static bool complete_map(Finder *finder, ModuleMap *map)
{
    const char *path = find_debug_information(finder, map).path;
    bool is_new = path && !was_translated_from(finder, map, path);
    if (is_new)
        add_names(finder->arena, map, path);
    if (finder->request->needs_lines && find_dwarf(finder, map))
        add_lines(finder->arena, map, find_dwarf(finder, map));
    return is_new;
}

bool add_debug_information(Report *report, Error *err)
{
    const ReportRequest *request = report->request;
    if (!check_places(&request->debug_dirs, "--debug-dir", err) ||
        !check_places(&request->source_dirs, "--source-dir", err))
        return false;
    Finder finder = finder_open(report);
    const char *wanting = NULL;
    bool has_gained = false;
    VEC_EACH (index, report->profile.mapped_modules) {
        ModuleMap *map = &report->profile.modules.items[*index].map;
        if (map->has_lines)
            continue;
        wanting = wanting ? wanting : map->path;
        has_gained |= complete_map(&finder, map);
    }
    finder_close(&finder);
    if (wanting && debuginfod_lacks_client())
        report_note(report, "DEBUGINFOD_URLS is set but not used, as libdebuginfod.so.1 is not installed.");
    if (request->debug_dirs.count && wanting && !has_gained)
        report_note(report,
                    "Nothing under --debug-dir is from the same build as a module that lacks lines, such as %s.",
                    wanting);
    return true;
}
