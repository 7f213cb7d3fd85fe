/* main.c: `textbook NAME N [M [K]]` runs one algorithm of list.txt. Build all the files here with -O2 -rdynamic -lm. */
#include "textbook.h"

#include <dlfcn.h>
#include <stdio.h>

int third_size;

int random_below(int limit)
{
    static unsigned short state[3] = {1, 2, 3};
    return (int)(erand48(state) * limit);
}

int *random_numbers(int count, int limit)
{
    int *numbers = NEW(int, count);
    for (int i = 0; i < count; i++)
        numbers[i] = random_below(limit);
    return numbers;
}

int *sequence(int count, int first, int step)
{
    int *numbers = NEW(int, count);
    for (int i = 0; i < count; i++)
        numbers[i] = first + i * step;
    return numbers;
}

int main(int argc, char **argv)
{
    char name[100];
    snprintf(name, sizeof name, "run_%s", argc > 2 ? argv[1] : "");
    long (*run)(int n, int m) = (long (*)(int, int))dlsym(dlopen(NULL, RTLD_LAZY), name);
    if (!run) {
        fputs("usage: textbook NAME N [M [K]]\n", stderr);
        return 2;
    }
    third_size = argc > 4 ? atoi(argv[4]) : 0;
    printf("%ld\n", run(atoi(argv[2]), argc > 3 ? atoi(argv[3]) : 0));
    return 0;
}
