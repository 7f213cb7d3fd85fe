// what: `derivable N` runs loops of many shapes; a comment on each function gives its floating-point operations
// build: gcc -O2 -I"$(dirname {src})/../../include" {src} -lm -o {out}
#include <inlay/marks.h>

#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LEAST(a, b) ((a) < (b) ? (a) : (b))

static double numbers[4096], sum;
static int size, place, steps = 3;

void butterflies(int n) // even: 8 * n * log2(n)
{
    double complex u = 1, v = 2, turn = I;
    for (int length = 2; length <= n; length <<= 1)
        for (int i = 0; i < n; i += length)
            for (int j = 0; j < length / 2; j++) {
                double complex t = v * turn;
                v = u - t;
                u = u + t;
                turn *= turn;
            }
    numbers[0] = creal(u);
}

void divides(int n, int stride) // even: n * log2(n) / 2
{
    if (n <= 1)
        return;
    divides(n / 2, 2 * stride);
    divides(n / 2, 2 * stride);
    for (int k = 0; k < n / 2; k++)
        sum += stride;
}

void counts_stages(int n) // even: n * log2(n) / 2
{
    int stages = 0;
    while ((1 << stages) < n)
        stages++;
    for (int stage = 1; stage <= stages; stage++)
        for (int k = 0; k < n; k += 1 << stage)
            for (int j = 0; j < 1 << (stage - 1); j++)
                sum++;
}

void takes_logarithm(size_t n) // exact: floor(log2(n))
{
    for (unsigned stage = (unsigned)log2((double)n); stage; stage--)
        sum += 1;
}

void tiles(int n) // exact: n^2
{
    for (int top = 0; top < n; top += 64)
        for (int left = 0; left < n; left += 8)
            for (int i = top; i < LEAST(top + 64, n); i++)
                for (int j = left; j < n && j < left + 8; j++)
                    sum += 1;
}

void eliminates(int n) // exact: n * (n - 1) * (4 * n + 1) / 6
{
    int i, j, k;
    for (k = 0; k < n; k++)
        for (i = k + 1; i < n; i++) {
            sum /= 2;
            for (j = k + 1; j < n; j++)
                sum -= numbers[i] * numbers[j];
        }
}

void skips_edges(int n) // exact: (n - 2)^2
{
    for (int i = 0; i < n * n; i += n)
        for (int j = 0; j < n; j++) {
            if (i == 0 || j == 0 || i == n * n - n || j == n - 1)
                continue;
            sum += 1;
        }
}

void colours(int n) // exact: ceil(n^2 / 2)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            if (!((i + j) & 1))
                sum += 1;
}

void stops_at_root(int n) // exact: floor(n^0.5) - 1
{
    for (int i = 2; i * i <= n; i++)
        sum += 1;
}

void counts_first(int n) // exact: n * (n + 1) / 2
{
    int count = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            count++;
    while (count--)
        sum += 1;
}

void uses_globals(void) // exact: 3 * n
{
    for (int step = 0; step < steps; step++)
        for (place = 0; place < size; place++)
            sum += 1;
}

void walks(const double *start, int n) // exact: n - 1
{
    for (const double *at = &start[1], *end = start + n; at != end; at++)
        sum += *at;
}

static int least(int a, int b)
{
    if (a < b)
        return a;
    return b;
}

void keeps_to_band(int n) // exact: 4 * n - 6
{
    for (int i = 0; i < n; i++)
        for (int j = i; j < least(i + 4, n); j++)
            sum += 1;
}

void looks_back(size_t n) // exact: 3 * n - 3
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = i > 2 ? i - 2 : 0; j <= i; j++)
            sum += 1;
}

void clamps(size_t n) // exact: 3 * n - 3
{
    for (size_t i = 0; i < n; i++) {
        size_t first = 0;
        if (i > 2)
            first = i - 2;
        for (size_t j = first; j <= i; j++)
            sum += 1;
    }
}

typedef struct {
    int rows, columns;
} Shape;

static Shape shape_of(int rows, int columns)
{
    Shape shape;
    shape.rows = rows;
    shape.columns = columns;
    return shape;
}

static Shape *new_shape(int rows, int columns)
{
    Shape *shape = malloc(sizeof *shape);
    if (shape == NULL)
        return NULL;
    *shape = (Shape){.columns = columns, .rows = rows};
    return shape;
}

void takes_structures(Shape copy, Shape *owned) // exact: 2 * n^2 + (n + 1) * (n + 2)
{
    assert(owned);
    for (int i = 0; i < copy.rows * copy.columns + owned->rows * owned->columns; i++)
        sum += 1;
    free(owned);
}

void tests_data(int n) // data
{
    for (int i = 0; i < n; i++)
        if (numbers[i + 1] >= 0) // tests_data is in doubt here
            sum += 1;
}

void counts_data(int n) // data
{
    int count = 0;
    for (int i = 0; i < n; i++)
        if (numbers[i + 1] >= 0)
            count++;
    for (int i = 0; i < count; i++) // counts_data is in doubt here
        sum += 1;
}

void converges(int n) // data
{
    double error = 1;
    while (error > 1e-3) // converges is in doubt here
        for (int i = 0; i < n; i++)
            error *= 0.9;
}

static void add_row(Shape *shape)
{
    shape->rows++;
}

void grows_elsewhere(int n) // data
{
    Shape shape = {0};
    for (int i = 0; i < n; i++)
        add_row(&shape);
    for (int i = 0; i < shape.rows; i++) // grows_elsewhere is in doubt here
        sum += 1;
}

void jumps(int n) // data
{
    int i = 0;
again:
    sum += 1;
    if (++i < n)
        goto again; // jumps is in doubt here
}

void sieves(int n) // data
{
    for (int i = 1; i <= n; i++)
        for (int j = i; j <= n; j += i) // sieves is in doubt here
            sum += 1;
}

int is_called_back(const void *a, const void *b) // data, and is_called_back is in doubt here
{
    return *(const double *)a - *(const double *)b > 0;
}

void changes_late(int n)
{
    for (int i = 0; i < n; i++)
        sum += i > 100 ? sum / 2 : 1;
}

/* A triangle that lasts, and then blocks that do not. */
void holds_rows(int n)
{
    double **rows = calloc(n, sizeof *rows);
    for (int i = 0; i < n; i++)
        rows[i] = malloc((i + 1) * sizeof(double));
    for (int i = 0; i < n; i++)
        free(rows[i]);
    for (int i = 0; i < n; i++)
        free(realloc(NULL, n));
    free(rows);
}

void sizes_arrays(int n)
{
    if (n < 1)
        return;
    short(*square)[n] = calloc(1, sizeof(short[n][n])); // NOLINT(clang-analyzer-unix.MallocSizeof)
    free(malloc(3 * sizeof *square));
    free(square);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    int n = size = inlay_param("n", strtol(argv[1], NULL, 10));
    butterflies(n);
    divides(n, 1);
    counts_stages(n);
    takes_logarithm(n);
    tiles(n);
    eliminates(n);
    skips_edges(n);
    colours(n);
    stops_at_root(n);
    counts_first(n);
    uses_globals();
    walks(numbers + 1, n);
    keeps_to_band(n);
    looks_back(n);
    clamps(n);
    takes_structures(shape_of(n, 2 * n), new_shape(n + 1, n + 2));
    tests_data(n);
    counts_data(n);
    converges(n);
    grows_elsewhere(n);
    jumps(n);
    sieves(n);
    qsort(numbers + 1, n, sizeof *numbers, is_called_back);
    printf("%g\n", sum);
    changes_late(n);
    holds_rows(n);
    sizes_arrays(n);
    return 0;
}
