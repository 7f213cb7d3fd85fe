/* grid.h: the parameters of a program, and the points at which it is run: every combination of their sizes. */
#ifndef INLAY_MODEL_GRID_H
#define INLAY_MODEL_GRID_H

#include "base/error.h"
#include "model/formula.h"

enum { MOST_FITTED_PARAMETERS = 3, MOST_SIZES = 32, MOST_POINTS = 1000, ADVISED_SIZES = 5 };

typedef struct {
    double sizes[MOST_SIZES]; /* rising */
    size_t count;
} Axis;

/* Points are numbered with the last parameter changing fastest, so the last point is the largest. */
typedef struct {
    const char *names[MOST_PARAMETERS];
    Axis axes[MOST_PARAMETERS];
    size_t count;
} Grid;

/* `count` if there is none. */
size_t grid_find(const Grid *grid, const char *name);
/* Adds the parameter and the size, if they are new. */
bool grid_add(Grid *grid, const char *name, double size, Error *err);
/* Fails if there are too few sizes to tell a fit from a coincidence, or too many points. */
bool grid_check(const Grid *grid, Error *err);

size_t grid_point_count(const Grid *grid);
/* Where a point lies on an axis. */
size_t grid_index(const Grid *grid, size_t point, size_t parameter);
void grid_values(const Grid *grid, size_t point, double values[MOST_PARAMETERS]);

typedef struct {
    const char *name;
    double size;
} Setting;

typedef VEC(Setting) Settings;

/* Reads "n=100,m=5", or "n=100,200" with the name left out where it repeats, and adds to the list. */
bool settings_parse(Arena *arena, const char *text, Settings *settings, Error *err);
/* As programs read it: "1000000" rather than "1e6". */
const char *size_text(Arena *arena, double size);
/* As in "n=100,m=5". */
const char *point_text(Arena *arena, const Grid *grid, const double *values);

#endif
