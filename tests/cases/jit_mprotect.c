// what: generated code made executable by mprotect, rewritten in place, then replaced by a fresh mapping
// build: gcc -O2 {src} -o {out}
// needs: process
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "case.h"

enum { SIZE = 4096, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };
static int square(int x)
{
    return x * x;
}

static unsigned char *put(unsigned char *at, const void *bytes, size_t n)
{
    return (unsigned char *)memcpy(at, bytes, n) + n;
}

// Emits x -> square(x + steps), whose length depends on steps.
static void emit(unsigned char *at, int steps)
{
    int (*target)(int) = square;
    at = put(at, "\x53", 1); // push %rbx
    while (steps--)
        at = put(at, "\xff\xc7", 2); // inc %edi
    at = put(at, "\x48\xb8", 2);     // movabs $square, %rax
    at = put(at, &target, 8);
    put(at, "\xff\xd0\x5b\xc3", 4); // call *%rax; pop %rbx; ret
}

int main(void)
{
    unsigned char *page = mmap(NULL, SIZE, PROT_NONE, FLAGS, -1, 0);
    CHECK(page != MAP_FAILED);
    for (int steps = 1; steps <= 6; steps++) {
        if (steps % 3)
            CHECK(mprotect(page, SIZE, PROT_READ | PROT_WRITE) == 0);
        else
            CHECK(mmap(page, SIZE, PROT_READ | PROT_WRITE, FLAGS | MAP_FIXED, -1, 0) == page);
        emit(page, steps);
        CHECK(mprotect(page, SIZE, PROT_READ | PROT_EXEC) == 0);
        for (int x = 0; x < 100; x++)
            CHECK(((int (*)(int))page)(x) == (x + steps) * (x + steps));
    }
    puts("6 generations ran");
    return 0;
}
