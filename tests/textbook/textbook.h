/* textbook.h: what the algorithms of list.txt share. */
#ifndef TEXTBOOK_H
#define TEXTBOOK_H

#include <stdbool.h>
#include <stdlib.h>

/* The function that is measured keeps its name and its own code. */
#define MEASURED __attribute__((noipa))
/* A helper's instructions count as its caller's. */
#define HELPER static inline __attribute__((always_inline))

/* Starts the function that makes an input for the algorithm NAME and runs it. main.c finds it by name. */
#define DRIVER(name) long run_##name(int n, __attribute__((unused)) int m)

#define NEW(Type, count) ((Type *)calloc((size_t)(count) + 1, sizeof(Type)))

extern int third_size;

int random_below(int limit);
int *random_numbers(int count, int limit);
/* first, first + step, and so on. */
int *sequence(int count, int first, int step);

HELPER void swap(int *a, int *b)
{
    int kept = *a;
    *a = *b;
    *b = kept;
}

HELPER int least(int a, int b)
{
    return a < b ? a : b;
}

HELPER int most(int a, int b)
{
    return a > b ? a : b;
}

#endif
