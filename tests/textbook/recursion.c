/* recursion.c: exhaustive search, and dividing to conquer. */
#include "textbook.h"

#include <complex.h>
#include <math.h>

MEASURED void hanoi(int n, int *from, int *to, int *spare)
{
    if (!n)
        return;
    hanoi(n - 1, from, spare, to);
    --*from, ++*to;
    hanoi(n - 1, spare, to, from);
}

MEASURED long fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

MEASURED int subset_sums(const int *a, int n, int wanted)
{
    int found = 0;
    for (long subset = 0; subset < 1L << n; subset++) {
        int sum = 0;
        for (int i = 0; i < n; i++)
            if (subset >> i & 1)
                sum += a[i];
        found += sum == wanted;
    }
    return found;
}

MEASURED long fast_power(long base, int exponent, long modulus)
{
    if (!exponent)
        return 1;
    long root = fast_power(base, exponent / 2, modulus), square = root * root % modulus;
    return exponent % 2 ? square * base % modulus : square;
}

/* n is a power of two, and `root` an nth root of one. */
MEASURED void fourier(const double complex *in, double complex *out, int n, int stride, double complex root)
{
    if (n == 1) {
        *out = *in;
        return;
    }
    fourier(in, out, n / 2, 2 * stride, root * root);
    fourier(in + stride, out + n / 2, n / 2, 2 * stride, root * root);
    double complex twiddle = 1;
    for (int k = 0; k < n / 2; k++, twiddle *= root) {
        double complex even = out[k], odd = twiddle * out[k + n / 2];
        out[k] = even + odd;
        out[k + n / 2] = even - odd;
    }
}

/* Of polynomials with n coefficients, a power of two. The product has 2n. */
MEASURED void karatsuba(const unsigned *a, const unsigned *b, unsigned *product, int n, unsigned *spare)
{
    if (n == 1) {
        product[0] = a[0] * b[0];
        product[1] = 0;
        return;
    }
    int half = n / 2;
    unsigned *middle = spare + n;
    for (int i = 0; i < half; i++) {
        spare[i] = a[i] + a[half + i];
        spare[half + i] = b[i] + b[half + i];
    }
    karatsuba(a, b, product, half, spare + 2 * n);
    karatsuba(a + half, b + half, product + n, half, spare + 2 * n);
    karatsuba(spare, spare + half, middle, half, spare + 2 * n);
    for (int i = 0; i < n; i++)
        middle[i] -= product[i] + product[n + i];
    for (int i = 0; i < n; i++)
        product[half + i] += middle[i];
}

DRIVER(hanoi)
{
    int pegs[3] = {n};
    hanoi(n, &pegs[0], &pegs[1], &pegs[2]);
    return pegs[1];
}

DRIVER(fibonacci)
{
    return fibonacci(n);
}
DRIVER(subset_sums)
{
    return subset_sums(sequence(n, 1, 1), n, n);
}
DRIVER(fast_power)
{
    return fast_power(3, n, 1000003);
}

DRIVER(fourier)
{
    double complex *in = NEW(double complex, n), *out = NEW(double complex, n);
    in[0] = 1;
    fourier(in, out, n, 1, cexp(-2 * M_PI * I / n));
    return (long)creal(out[0]);
}

DRIVER(karatsuba)
{
    unsigned *digits = (unsigned *)sequence(n, 1, 1), *product = NEW(unsigned, 2 * n);
    karatsuba(digits, digits, product, n, NEW(unsigned, 4 * n));
    return product[n];
}
