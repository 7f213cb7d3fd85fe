// what: `growth MODE N` has a cost that grows in one way or another, or fails or hangs once N is large
// build: gcc -O2 -g -fno-builtin {src} -o {out}
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MEASURED __attribute__((noinline))

static volatile long sink;

/* At 1,600 the quadratic loop is about a thousandth of this function. */
MEASURED void hides_quadratic(long n)
{
    for (long i = 0; i < 4000 * n; i++)
        sink = i;
    for (long i = 0; i < n / 20; i++)
        for (long j = 0; j < n / 20; j++) // quadratic
            sink = j;
}

MEASURED void scans(const char *text)
{
    for (size_t i = 0; i < strlen(text); i++) // measures again
        sink = (unsigned char)text[i];
}

MEASURED void keeps_rows(long n)
{
    void **rows = calloc(n, sizeof *rows);
    for (long i = 0; i < n; i++)
        rows[i] = malloc(3 * n);
    for (long i = 0; i < n; i++)
        free(rows[i]);
    free(rows);
}

MEASURED void descends(long n)
{
    if (n)
        descends(n - 1);
    sink = n;
}

MEASURED void wanders(long n)
{
    for (long i = 0; i < (n == 200 || n == 800 ? 90000 : 1000); i++)
        sink = i;
}

MEASURED void reads(void)
{
    while (getchar() != EOF)
        sink = 0;
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    long n = strtol(argv[argc - 1], NULL, 10);
    if (strcmp(mode, "hide") == 0)
        hides_quadratic(n);
    if (strcmp(mode, "scan") == 0) {
        char *text = calloc(n + 1, 1);
        scans(memset(text, 'a', n));
        free(text);
    }
    if (strcmp(mode, "memory") == 0) {
        keeps_rows(n);
        descends(n);
    }
    if (strcmp(mode, "wander") == 0)
        wanders(n);
    if (strcmp(mode, "read") == 0)
        reads();
    while (strcmp(mode, "hang") == 0 && n >= 400)
        pause();
    if (strcmp(mode, "fail") == 0 && n >= 1600) {
        (void)fputs("that is too much\n", stderr);
        return 7;
    }
    puts("this is no part of the report");
    return 0;
}
