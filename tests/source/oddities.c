/* Code that a careless edit would break. It prints what it works out, and each function is called once. */
#include <complex.h>
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define MAX(a, b)                                                                                                      \
    ({                                                                                                                 \
        __auto_type a_ = (a);                                                                                          \
        __typeof__(b) b_ = (b);                                                                                        \
        a_ > b_ ? a_ : b_;                                                                                             \
    })
#define IS_CONSTANT(x) (sizeof(int) == sizeof(*(8 ? (void *)((long)(x)*0L) : (int *)8)))

typedef struct {
    const int x, y;
    unsigned flag : 3;
} Point;

static volatile int one = 1;

static Point structures(void)
{
    Point a = {.y = one ? 2 : 3, .x = one && one, .flag = 5}, *none = one ? 0 : &a;
    int table[] = {[0 ... 2] = 7, [3] = one ?: 9, one || one};
    printf("%d %d %d %d %d\n", (one ? a : (Point){4, 5, 0}).x, !none, table[3], a.flag ?: 1, (int)offsetof(Point, y));
    return one ? a : (Point){0, 0, 0};
}

static int (*arrays(int n, int grid[n][n > 1 ? n : 1]))[2]
{
    static int pairs[2][2];
    typedef int Row[n + 1];
    Row row;
    int(*view)[n] = grid;
    row[0] = view[1][1] + (int)sizeof(int[n]);
    pairs[0][0] = row[0];
    return pairs;
}

static void nothing(void)
{
}

static void voids(void)
{
    one ? nothing() : (void)0;
    (void)(one && (puts("and"), 1));
    if (one)
        ;
    else {
    }
    for (; !one;)
        ;
    return (void)puts("void");
}

static int dangling(void)
{
    int sum = 0;
    if (one)
        for (int i = 0; i < 3; i++)
            if (i % 2)
                sum += 10;
            else
                switch (i)
                case 2:
                default:
                    sum++;
    else
        do
            sum--;
        while (0);
    switch (one) {
        int skipped;
    case 1:
        skipped = 4;
        sum += skipped;
    }
    switch (one)
        ;
#pragma GCC unroll 2
    for (int i = 0; i < 4; i++)
        _Pragma("GCC unroll 2") while (sum % 4) sum++;
    return sum;
}

static int labels(void)
{
    int sum = ({
        __label__ done;
        int value = 1;
        if (one)
            goto done;
        value = 2;
    done:
        value;
    });
    {
        __label__ done;
        goto done;
    done:;
    }
    if (0) {
    hidden:
        return sum + 40;
    }
    goto hidden;
}

static void release(int *value)
{
    printf("released %d\n", *value);
}

static _Bool builtins(void)
{
    __attribute__((cleanup(release))) int held = MAX(one, MAX(2, one + 2));
    _Static_assert(IS_CONSTANT(3) && (1 || 0), "constant");
    enum { CHOSEN = sizeof(long) > 2 && 1 ? 4 : 5 };
    printf("%d %d %d %d\n", __builtin_choose_expr(CHOSEN == 4, one ? 6 : 7, 0.5), __builtin_constant_p(one) ? 1 : 2,
           __builtin_types_compatible_p(__typeof__(one ? 1 : 2), int),
           _Generic(one ? 1.0 : 2, double : 8, default : 9));
    if (__builtin_expect(one + 1, 2) == 2 && isdigit(toupper('4')) && !isnan(sqrt(one + 3.0)))
        puts(__func__);
    return held;
}

static long double numbers(double half, long double third)
{
    double complex z = one + half * I;
    __int128 wide = (__int128)one << 100;
    if (half && wide && z && !(one ? 0.0 : half))
        printf("%g %g %Lg\n", creal(z * z), fabs(half), third);
#ifdef __x86_64__
    __m128i shifted = _mm_slli_si128(_mm_set1_epi32(one), 4);
    if (_mm_cvtsi128_si32(_mm_shuffle_epi32(shifted, 0xff)))
        printf("%d\n", _mm_extract_epi16(shifted, 2));
#endif
    return third;
}

inline int plain_inline(int n)
{
    return n ? 1 : 2;
}

extern int plain_inline(int n);

static enum { EVEN, ODD } parity(unsigned n)
{
    return n % 2 ? ODD : EVEN;
}

__attribute__((constructor)) static void early(void)
{
    puts(one ? "early" : "");
}

int main(void)
{
    int grid[2][2] = {{1, 2}, {3, 4}};
    printf("%Lg\n", numbers(0.5, 1.0L / 3));
    printf("%d\n", structures().y);
    printf("%d\n", arrays(2, grid)[0][0]);
    voids();
    printf("%d %d %d %d\n", dangling(), labels(), plain_inline(one), parity(3));
    printf("%d\n", builtins());
}
