/* kernels.c: four numerical kernels to derive formulas for. docs/scale.md shows the results.
 *
 *     inlay cc -t formula -- gcc -O2 kernels.c -lm -o kernels
 *     inlay scale -- ./kernels multiply 20
 */
#include <inlay/marks.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double *ones(long count)
{
    double *numbers = calloc((size_t)count, sizeof *numbers);
    if (!numbers)
        abort();
    for (long i = 0; i < count; i++)
        numbers[i] = 1;
    return numbers;
}

static double multiply(long n)
{
    double *a = ones(n * n), *b = ones(n * n), *product = ones(n * n);
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) {
            double sum = 0;
            for (long k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            product[i * n + j] = sum;
        }
    double corner = product[0];
    free(a);
    free(b);
    free(product);
    return corner;
}

static double dot(const double *a, const double *b, long length)
{
    double sum = 0;
    while (length--)
        sum += *a++ * *b++;
    return sum;
}

/* A lower triangular system, by forward substitution. */
static double solve(long n)
{
    double *lower = ones(n * n), *x = ones(n);
    for (long i = 0; i < n; i++)
        x[i] = (x[i] - dot(&lower[i * n], x, i)) / lower[i * n + i];
    double first = x[0];
    free(lower);
    free(x);
    return first;
}

/* By decimation in frequency, which leaves the result in bit-reversed order. n is a power of two. */
static double fourier(long n)
{
    double *real = ones(n), *imaginary = ones(n);
    for (long half = n / 2; half > 0; half /= 2)
        for (long k = 0; k < half; k++) {
            double angle = -M_PI * (double)k / (double)half, cosine = cos(angle), sine = sin(angle);
            for (long i = k; i < n; i += 2 * half) {
                double across = real[i] - real[i + half], up = imaginary[i] - imaginary[i + half];
                real[i] += real[i + half];
                imaginary[i] += imaginary[i + half];
                real[i + half] = across * cosine - up * sine;
                imaginary[i + half] = across * sine + up * cosine;
            }
        }
    double sum = real[0];
    free(real);
    free(imaginary);
    return sum;
}

typedef struct {
    long side;
    double *cells;
} Plate;

static void relax(const Plate *from, Plate *to)
{
    long side = from->side;
    for (long row = 1; row < side - 1; row++)
        for (long at = row * side + 1; at < (row + 1) * side - 1; at++)
            to->cells[at] =
                (from->cells[at - 1] + from->cells[at + 1] + from->cells[at - side] + from->cells[at + side]) / 4;
}

static double stencil(long n, long steps)
{
    Plate now = {n, ones(n * n)}, next = {n, ones(n * n)};
    for (long step = 0; step < steps; step++) {
        relax(&now, &next);
        Plate earlier = now;
        now = next;
        next = earlier;
    }
    double corner = now.cells[0];
    free(now.cells);
    free(next.cells);
    return corner;
}

int main(int argc, char **argv)
{
    long n = inlay_param("n", argc > 2 ? strtol(argv[2], NULL, 10) : 0);
    if (n < 2) {
        (void)fputs("usage: kernels multiply|solve|fourier N, or kernels stencil N STEPS\n", stderr);
        return 2;
    }
    if (argc > 3)
        printf("%g\n", stencil(n, inlay_param("steps", strtol(argv[3], NULL, 10))));
    else if (strcmp(argv[1], "multiply") == 0)
        printf("%g\n", multiply(n));
    else
        printf("%g\n", strcmp(argv[1], "solve") == 0 ? solve(n) : fourier(n));
    return 0;
}
