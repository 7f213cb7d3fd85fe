/* grid.c: sizes are positive numbers and names are identifiers, so both are safe in any command or file name. */
#include "model/grid.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define GREATEST_SIZE 1e18

size_t grid_find(const Grid *grid, const char *name)
{
    size_t parameter = 0;
    while (parameter < grid->count && strcmp(grid->names[parameter], name) != 0)
        parameter++;
    return parameter;
}

bool grid_add(Grid *grid, const char *name, double size, Error *err)
{
    size_t parameter = grid_find(grid, name), at = 0;
    if (parameter == MOST_PARAMETERS)
        return fail(err, "'%s' is one parameter too many; keep it fixed", name);
    if (parameter == grid->count)
        grid->names[grid->count++] = name;
    Axis *axis = &grid->axes[parameter];
    while (at < axis->count && axis->sizes[at] < size)
        at++;
    if (at < axis->count && axis->sizes[at] == size)
        return true;
    if (axis->count == MOST_SIZES)
        return fail(err, "'%s' has too many sizes; give at most %d", name, MOST_SIZES);
    memmove(&axis->sizes[at + 1], &axis->sizes[at], (axis->count++ - at) * sizeof size);
    axis->sizes[at] = size;
    return true;
}

bool grid_check(const Grid *grid, Error *err)
{
    size_t least = grid->count == 1 ? 4 : 3;
    if (grid->count > MOST_FITTED_PARAMETERS)
        return fail(err, "'%s' is one parameter too many: at most %d can be fitted; keep the others fixed",
                    grid->names[MOST_FITTED_PARAMETERS], MOST_FITTED_PARAMETERS);
    for (size_t i = 0; i < grid->count; i++)
        if (grid->axes[i].count < least)
            return fail(err,
                        "too few sizes of '%s': it has %zu, and a fit needs at least %zu different ones, better %d",
                        grid->names[i], grid->axes[i].count, least, ADVISED_SIZES);
    return grid_point_count(grid) <= MOST_POINTS ||
           fail(err, "the sizes have %zu combinations; give fewer, to make at most %d", grid_point_count(grid),
                MOST_POINTS);
}

size_t grid_point_count(const Grid *grid)
{
    size_t count = 1;
    for (size_t i = 0; i < grid->count; i++)
        count *= grid->axes[i].count;
    return count;
}

size_t grid_index(const Grid *grid, size_t point, size_t parameter)
{
    for (size_t i = grid->count - 1; i > parameter; i--)
        point /= grid->axes[i].count;
    return point % grid->axes[parameter].count;
}

void grid_values(const Grid *grid, size_t point, double values[MOST_PARAMETERS])
{
    for (size_t i = 0; i < MOST_PARAMETERS; i++)
        values[i] = i < grid->count ? grid->axes[i].sizes[grid_index(grid, point, i)] : 1;
}

bool settings_parse(Arena *arena, const char *text, Settings *settings, Error *err)
{
    const char *name = NULL;
    for (const char *at = text;; at++) {
        at += strspn(at, " ");
        size_t length = strspn(at, NAME_CHARACTERS);
        if (length && at[length] == '=' && !isdigit((unsigned char)*at)) {
            name = arena_printf(arena, "%.*s", (int)length, at);
            at += length + 1;
        }
        if (!name)
            return fail(err, "'%s' does not start with a name and '=', as in n=1000", text);
        char *end;
        double size = strtod(at, &end);
        length = strcspn(at, ",");
        if (end != at + length || !(size > 0 && size <= GREATEST_SIZE))
            return fail(err, "'%.*s' is no size for '%s'; give a number above 0 and up to %g, such as 1000 or 1e6",
                        (int)length, at, name, GREATEST_SIZE);
        VEC_PUSH(arena, *settings, (Setting){name, size});
        at = end;
        if (!*at)
            return true;
    }
}

const char *size_text(Arena *arena, double size)
{
    return arena_printf(arena, size == round(size) ? "%.0f" : "%.15g", size);
}

const char *point_text(Arena *arena, const Grid *grid, const double *values)
{
    const char *text = "";
    for (size_t i = 0; i < grid->count; i++)
        text = arena_printf(arena, "%s%s%s=%s", text, i ? "," : "", grid->names[i], size_text(arena, values[i]));
    return text;
}
