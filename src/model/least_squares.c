/* least_squares.c: one QR factorisation by LAPACKE gives the pseudo-inverse, after which a fit is a few products. */
#include "model/least_squares.h"

#include <dlfcn.h>
#include <lapacke.h>
#include <math.h>

#define LIBRARY "liblapacke.so.3"
/* Of a column of length 1, the part that the earlier ones cannot explain. */
#define LEAST_INDEPENDENCE 1e-9

static __typeof__(LAPACKE_dgeqrf) *factorise;
static __typeof__(LAPACKE_dorgqr) *form_q;
static __typeof__(LAPACKE_dtrtrs) *solve_triangle;

bool least_squares_load(Error *err)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    if (library) {
        factorise = (__typeof__(factorise))dlsym(library, "LAPACKE_dgeqrf");
        form_q = (__typeof__(form_q))dlsym(library, "LAPACKE_dorgqr");
        solve_triangle = (__typeof__(solve_triangle))dlsym(library, "LAPACKE_dtrtrs");
    }
    return (factorise && form_q && solve_triangle) ||
           fail(err, "cannot load " LIBRARY ", which fitting needs: %s; install the package liblapacke", dlerror());
}

static bool prepare(Arena *scratch, const double *weights, LeastSquares *out)
{
    size_t rows = out->rows, columns = out->columns;
    lapack_int m = (lapack_int)rows, n = (lapack_int)columns;
    double *q = ARENA_NEW(scratch, double, rows *columns), *lengths = ARENA_NEW(scratch, double, columns);
    for (size_t j = 0; j < columns; j++) {
        for (size_t i = 0; i < rows; i++)
            lengths[j] = hypot(lengths[j], out->design[j * rows + i] * weights[i]);
        if (!isnormal(lengths[j]))
            return false;
        for (size_t i = 0; i < rows; i++)
            q[j * rows + i] = out->design[j * rows + i] * weights[i] / lengths[j];
    }
    double *reflectors = ARENA_NEW(scratch, double, columns);
    if (factorise(LAPACK_COL_MAJOR, m, n, q, m, reflectors) != 0)
        return false;
    const double *r = arena_copy(scratch, q, rows * columns * sizeof *q);
    for (size_t j = 0; j < columns; j++)
        if (fabs(r[j * rows + j]) < LEAST_INDEPENDENCE)
            return false;
    if (form_q(LAPACK_COL_MAJOR, m, n, n, q, m, reflectors) != 0)
        return false;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) {
            out->inverse[i * columns + j] = q[j * rows + i] * weights[i];
            out->leverage[i] += q[j * rows + i] * q[j * rows + i];
        }
    if (solve_triangle(LAPACK_COL_MAJOR, 'U', 'N', 'N', n, m, r, m, out->inverse, n) != 0)
        return false;
    for (size_t i = 0; i < rows * columns; i++)
        out->inverse[i] /= lengths[i % columns];
    return true;
}

bool least_squares_prepare(Arena *arena, const double *design, const double *weights, size_t rows, size_t columns,
                           LeastSquares *out)
{
    *out =
        (LeastSquares){rows, columns, design, ARENA_NEW(arena, double, rows *columns), ARENA_NEW(arena, double, rows)};
    Arena scratch = {0};
    bool is_sound = columns <= rows && prepare(&scratch, weights, out);
    arena_free(&scratch);
    return is_sound;
}

void least_squares_solve(const LeastSquares *problem, const double *values, double *coefficients, double *residuals)
{
    size_t rows = problem->rows, columns = problem->columns;
    for (size_t j = 0; j < columns; j++) {
        coefficients[j] = 0;
        for (size_t i = 0; i < rows; i++)
            coefficients[j] += problem->inverse[i * columns + j] * values[i];
    }
    for (size_t i = 0; i < rows; i++) {
        residuals[i] = values[i];
        for (size_t j = 0; j < columns; j++)
            residuals[i] -= problem->design[j * rows + i] * coefficients[j];
    }
}
