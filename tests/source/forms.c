/* The forms of C11 and GNU C that have control flow. It is written so that gcc, at -O0, folds none of its tests. */
#include "forms.h"

#include <assert.h>
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int loops(int n)
{
    int sum = 0, i;
    for (i = 0; i < n; i++) {
        if (i % 3 == 0)
            continue;
        if (i > 40)
            break;
        sum += i;
    }
    while (n > 1)
        n = halve(n);
    do
        sum += n++;
    while (n < 5);
    for (;;) {
        if (++i % 7 == 0)
            break;
        sum++;
    }
    for (int j = 0, k = 9; j < k; j++, k--)
        SWAP(sum, i);
    return sum;
}

static int short_circuits(int a, int b)
{
    int count = 0;
    if (a % 2 && (b % 3 || a > 20))
        count++;
    if (!(a < 5 || b % 5 == 0))
        count += 2;
    else if (unlikely(a == 3))
        count += 7;
    int both = a % 4 && b % 7;
    return count + both + CLAMP(a, 10, 30);
}

static int switches(int n)
{
    int value = 0;
    switch (n % 9) {
    case 0:
        value += 1;
        __attribute__((fallthrough));
    case 1:
        value += 2;
        break;
    case 2:
    case 3:
        value += 3;
        /* falls through */
    default:
        value += 4;
        break;
    case 5 ... 6:
        return -1;
    }
    switch (n % 5) {
    case 1:
        value *= 2;
        break;
    case 3:
        value *= 3;
    }
    return value;
}

static int duffs_device(int count)
{
    int done = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0:
        do {
            done++;
            /* falls through */
        case 2:
            done++;
            /* falls through */
        case 1:
            done++;
        } while (--rounds > 0);
    }
    return done;
}

static int gotos(int n)
{
    int steps = 0;
    if (n % 2)
        goto middle;
again:
    steps += 2;
middle:
    steps++;
    if (steps < n)
        goto again;
    return steps;
}

static int interpret(const unsigned char *code)
{
    static const void *const table[] = {&&add, &&twice, &&stop};
    int value = 1;
    goto *table[*code++];
add:
    value++;
    if (value % 2)
        value += 4;
    goto *table[*code++];
twice:
    value *= 2;
    goto *table[*code++];
stop:
    return value;
}

static int statement_expressions(int n)
{
    int root = ({
        int guess = 0;
        while (guess * guess < n)
            guess++;
        if (guess == 6)
            return 0;
        guess;
    });
    return root + (n % 3 ?: 11);
}

static int one_or_two(int n)
{
    return n % 2 + 1;
}

static int operands(int a, int b)
{
    const char *name = a % 2 ? "odd" : NULL;
    int sum = (a % 3 ? one_or_two(a) : 9) + (b % 4 ? one_or_two(b) : 8);
    return sum + (name != NULL);
}

static int arrays(int n)
{
    int squares[n % 5 + 1];
    static const int fixed[sizeof(int) > 2 ? 2 : 1] = {1 ? 4 : 5};
    for (size_t i = 0; i < sizeof squares / sizeof *squares; i++)
        squares[i] = (int)(i * i);
    __typeof__(n ? n : 0) last = squares[n % 5];
    return last + fixed[0] + (int)sizeof(n ? 1 : 2) + _Generic(n, int : 1, default : 2.0);
}

static int assembly(int n)
{
    __asm__ volatile("" : "+r"(n) : "i"(1 ? 2 : 3));
#ifdef __x86_64__
    __asm__ goto("testl $1, %0; jnz %l1" : : "r"(n) : "cc" : odd);
#else
    if (n % 2)
        goto odd;
#endif
    return 0;
odd:
    return 1;
}

static int add_up(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    int sum = 0;
    while (count--)
        sum += va_arg(arguments, int);
    va_end(arguments);
    return sum;
}

static int old_style(a, b)
int a;
char b;
{
    static atomic_int calls;
    if (atomic_fetch_add(&calls, 1) % 2)
        return a + atomic_load(&calls);
    assert(b);
    errno = 0;
    return b;
}

static int (*choose(int n))(int)
{
    if (n % 2)
        return one_or_two;
    return gotos;
}

static int fibonacci(int n)
{
    if (n < 2)
        return n;
    return fibonacci(n - 1) + fibonacci(n - 2);
}

int never_called(int n);
int never_called(int n)
{
    if (n)
        return 1;
    return 2;
}

static jmp_buf escape;

static void fail_on_seventh(int n)
{
    if (n % 7 == 0)
        longjmp(escape, 1);
}

static int risky(int n)
{
    int value = n % 2 ? n : -n;
    fail_on_seventh(n);
    return value;
}

static int attempt(int n)
{
    if (setjmp(escape))
        return 100;
    return risky(n);
}

int main(int argc, char **argv)
{
    long total = 0;
    for (int n = 1; n <= 50; n++) {
        total += loops(n) + short_circuits(n, 2 * n + 1) + switches(n) + duffs_device(n) + gotos(n);
        total += statement_expressions(n) + operands(n, n / 2) + arrays(n) + assembly(n) + old_style(n, 1);
        total += interpret((const unsigned char *)"\0\1\0\0\1\2" + n % 4) + add_up(n % 3, 1, 2) + choose(n)(n);
        if (argc < 2 || strcmp(argv[1], "stay") != 0)
            total += attempt(n);
    }
    printf("%ld %d\n", total, fibonacci(12));
    exit(0);
}
