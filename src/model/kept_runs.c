/* kept_runs.c: a series that was cut short leaves holes in its grid, so sizes are dropped until there are none. */
#include "model/kept_runs.h"
#include "base/keys.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

const char *pass_tool(Pass pass)
{
    static const char *const tools[] = {"count", "calls", "heap", "stack", "copies", "mpi", "formula"};
    return tools[pass];
}

Pass pass_named(const char *tool, size_t length)
{
    Pass pass = 0;
    while (pass < PASS_KINDS && (strlen(pass_tool(pass)) != length || memcmp(pass_tool(pass), tool, length) != 0))
        pass++;
    return pass;
}

static const char *run_name(Arena *arena, const Grid *grid, size_t point, Pass pass)
{
    double values[MOST_PARAMETERS];
    grid_values(grid, point, values);
    return arena_printf(arena, "%s%s%s.prof", point_text(arena, grid, values), grid->count ? "." : "", pass_tool(pass));
}

const char *kept_run_path(Arena *arena, const char *folder, const Grid *grid, size_t point, Pass pass)
{
    return arena_printf(arena, "%s/%s", folder, run_name(arena, grid, point, pass));
}

/* Other files are passed over. */
static bool add_file(Arena *arena, const char *name, Grid *grid, Keys *runs, Error *err)
{
    const char *ending = strstr(name, ".prof");
    if (!ending || (strcmp(ending, ".prof") != 0 && !has_prefix(ending, ".prof.rank")))
        return true;
    key_number(arena, runs, name, (size_t)(ending - name) + strlen(".prof"));
    const char *tool = strstr(name, ".count.prof");
    Settings settings = {0};
    if (!tool || !settings_parse(arena, arena_printf(arena, "%.*s", (int)(tool - name), name), &settings, err))
        return true;
    VEC_EACH (setting, settings)
        if (!grid_add(grid, setting->name, setting->size, err))
            return false;
    return true;
}

static bool has_run(Arena *arena, const Keys *runs, const Grid *grid, size_t point, Pass pass)
{
    const char *name = run_name(arena, grid, point, pass);
    return key_find(runs, name, strlen(name)) != NO_KEY;
}

/* Drops the size with the greatest share of missing runs. False if none is missing. */
static bool drop_a_size(Growth *growth, const Keys *runs)
{
    Grid *grid = &growth->grid;
    size_t missing[MOST_PARAMETERS][MOST_SIZES] = {0}, worst = 0, parameter = 0, index = 0;
    for (size_t point = 0; point < grid_point_count(grid); point++)
        for (size_t p = 0; p < grid->count && !has_run(growth->arena, runs, grid, point, PASS_COUNT); p++) {
            size_t at = grid_index(grid, point, p);
            if ((missing[p][at] += grid->axes[p].count) >= worst) {
                worst = missing[p][at];
                parameter = p;
                index = at;
            }
        }
    if (!worst)
        return false;
    Axis *axis = &grid->axes[parameter];
    growth_note(growth, arena_printf(growth->arena, "%s=%s is left out, as some of its runs are missing.",
                                     grid->names[parameter], size_text(growth->arena, axis->sizes[index])));
    memmove(&axis->sizes[index], &axis->sizes[index + 1], (--axis->count - index) * sizeof *axis->sizes);
    return true;
}

static bool list_runs(Arena *arena, const char *folder, Grid *grid, Keys *runs, Error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return fail(err, "cannot read it: %s; name a folder in which 'inlay scale' kept its runs", strerror(errno));
    bool is_sound = true;
    for (int i = 0; i < count; i++) {
        is_sound = is_sound && add_file(arena, entries[i]->d_name, grid, runs, err);
        free(entries[i]);
    }
    free(entries);
    return is_sound;
}

static bool find_runs(const char *folder, Growth *growth, PassSet *passes, Error *err)
{
    Arena *arena = growth->arena;
    Grid *grid = &growth->grid;
    Keys runs = {0};
    if (!list_runs(arena, folder, grid, &runs, err))
        return false;
    if (!grid->count) {
        *passes = 1U << PASS_FORMULA;
        return has_run(arena, &runs, grid, 0, PASS_FORMULA) ||
               fail(err, "has no runs, which have names like n=100.count.prof; make them with --param");
    }
    while (grid_check(grid, err) && drop_a_size(growth, &runs)) {
    }
    if (!grid_check(grid, err))
        return false;
    *passes = 0;
    for (Pass pass = 0; pass < PASS_FORMULA; pass++) {
        size_t found = 0;
        for (size_t point = 0; point < grid_point_count(grid); point++)
            found += has_run(arena, &runs, grid, point, pass);
        if (found == grid_point_count(grid))
            *passes |= 1U << pass;
        else if (found)
            growth_note(growth,
                        arena_printf(arena, "The runs with '%s' are left out, as some are missing.", pass_tool(pass)));
    }
    return true;
}

bool kept_runs_find(const char *folder, Growth *growth, PassSet *passes, Error *err)
{
    return find_runs(folder, growth, passes, err) ||
           fail(err, "%s: %s", folder, arena_printf(growth->arena, "%s", err->message));
}
