// what: loops, branches and functions of which some run and some do not; it aborts if its argument is 57
// build: gcc -O0 -g {src} -o {out}
#include <stdio.h>
#include <stdlib.h>

static inline __attribute__((always_inline)) int square(int n)
{
    return n * n; // inlined
}

static int classify(int n)
{
    if (n < 0)
        return -1; // never

    /* A comment has no code. */
    if (n % 3 == 0 && n % 5 == 0)
        return 2;
    return n % 3 == 0;
}

int unused(int n)
{
    if (n)            // never
        return n + 1; // never
    return 7;         // never
}

int main(int argc, char **argv)
{
    long number = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    int sum = 0;
    for (int i = 0; i < 30; i++) {
        sum += classify(i);
        if (i == 20)
            break;
        sum += square(i); // call
    }
    if (number == 57) {
        (void)fputs("giving up\n", stderr); // before the abort
        abort();
    }
    printf("%d\n", sum); // after the abort
    return 0;
}
