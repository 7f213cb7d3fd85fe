// what: a static program that takes no signal, so that probes see all that it does
// build: gcc -O2 -static {src} -o {out}
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 30, SIZE = 24 };

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

int main(void)
{
    char words[COUNT][SIZE];
    for (int i = 0; i < COUNT; i++)
        (void)snprintf(words[i], SIZE, "%x/%.1f", i * 7919 % 101, i / 4.0);
    qsort(words, COUNT, SIZE, compare);
    return printf("%s %s\n", words[0], words[COUNT - 1]) < 0;
}
