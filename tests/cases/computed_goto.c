// what: interpreters that dispatch on label differences and on label addresses copied to the heap
// build: gcc -O2 -fno-gcse {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

enum { ADD, TRIPLE, FLIP, AGAIN, HALT };
static const unsigned char program[] = {ADD, TRIPLE, FLIP, ADD, AGAIN, HALT};

#define HANDLERS                                                                                                       \
    add:                                                                                                               \
    x += n;                                                                                                            \
    NEXT;                                                                                                              \
    triple:                                                                                                            \
    x *= 3;                                                                                                            \
    NEXT;                                                                                                              \
    flip:                                                                                                              \
    x ^= 0x55;                                                                                                         \
    NEXT;                                                                                                              \
    again:                                                                                                             \
    if (--n)                                                                                                           \
        pc = 0;                                                                                                        \
    NEXT;

// No relocation or pointer names these handlers: only offsets from `add` do.
static OPAQUE unsigned by_difference(const unsigned char *code, unsigned n)
{
    static const int offset[] = {0, &&triple - &&add, &&flip - &&add, &&again - &&add, &&halt - &&add};
    unsigned x = 0, pc = 0;
#define NEXT goto *(&&add + offset[code[pc++]])
    NEXT;
    HANDLERS
#undef NEXT
halt:
    return x;
}

static OPAQUE unsigned by_address(const unsigned char *code, int length, unsigned n)
{
    static void *const label[] = {&&add, &&triple, &&flip, &&again, &&halt};
    void **thread = malloc(length * sizeof *thread);
    unsigned x = 0, pc = 0;
    for (int i = 0; i < length; i++)
        thread[i] = label[code[i]];
#define NEXT goto *thread[pc++]
    NEXT;
    HANDLERS
halt:
    free(thread);
    return x;
}

int main(void)
{
    unsigned want = 0;
    for (unsigned n = 500; n; n--)
        want = ((want + n) * 3 ^ 0x55) + n;
    CHECK(by_difference(program, 500) == want);
    CHECK(by_address(program, sizeof program, 500) == want);
    printf("both interpreters give %u\n", want);
    return 0;
}
