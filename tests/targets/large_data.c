// what: static data that puts the copy out of a direct branch's reach, with calls in both directions
// build: gcc -O2 {src} -o {out}
#include "../cases/case.h"

enum { COUNT = 50 };

static int numbers[160 << 18];

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void at_end(void)
{
    puts("sorted");
}

int main(void)
{
    int *last = numbers + sizeof numbers / sizeof *numbers - COUNT;
    for (int i = 0; i < COUNT; i++)
        last[i] = i * 7 % COUNT;
    qsort(last, COUNT, sizeof *last, compare);
    for (int i = 0; i < COUNT; i++)
        CHECK(last[i] == i);
    return atexit(at_end);
}
