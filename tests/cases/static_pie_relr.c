// what: a static PIE that relocates itself, with its code pointers packed as RELR relocations
// build: gcc -O2 -fPIE -static-pie -Wl,-z,pack-relative-relocs {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL(X) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5)
#define DEFINE(n)                                                                                                      \
    static int add##n(int x)                                                                                           \
    {                                                                                                                  \
        return x + n;                                                                                                  \
    }
#define ENTRY(n) {n, add##n},
ALL(DEFINE)

// Pointers alternate with plain numbers and span more than one RELR bitmap word.
static volatile struct {
    long amount;
    int (*add)(int);
} table[] = {ALL(ENTRY)};

// A pointer at an odd address cannot be packed and stays an ordinary relocation.
static volatile struct __attribute__((packed, aligned(8))) {
    char tag;
    int (*add)(int);
} odd = {1, add33};

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 40; i++) {
        CHECK(table[i].add(i) == i + table[i].amount);
        sum = table[i].add(sum);
    }
    CHECK(sum == 1340 && odd.add(1) == 34);
    printf("sum %d\n", sum);
    return 0;
}
