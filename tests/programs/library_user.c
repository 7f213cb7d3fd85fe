// what: calls to parts of libc and libm that call one another through their own stubs, and back into the program
// build: gcc -O2 -g -fno-builtin {src} -o {out} -lm
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

static jmp_buf way_out;

static int by_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

int main(void)
{
    enum { COUNT = 40, SIZE = 32 };
    char(*texts)[SIZE] = realloc(malloc(SIZE), (size_t)COUNT * SIZE);
    for (int i = 0; i < COUNT; i++)
        (void)snprintf(texts[i], SIZE, "%.12g", pow(sin(i), 2) / (i + 1));
    qsort(texts, COUNT, SIZE, by_text);
    if (!setjmp(way_out))
        longjmp(way_out, 1);
    static volatile int passes;
    ucontext_t context;
    getcontext(&context);
    if (passes++ == 0)
        setcontext(&context);
    char *last = strdup(texts[COUNT - 1]);
    printf("%s %f\n", texts[0], strtod(last, NULL));
    free(last);
    free(texts);
    return 0;
}
