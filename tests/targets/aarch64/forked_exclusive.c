// what: an exclusive pair with two ways from the load to the store, between which no counter could tell
// build: gcc -O2 {src} -o {out}
#include "../../cases/case.h"

long raise_to(long *word, long least);

ASSEMBLY("fn raise_to\n"
         "    mov x3, x0\n"
         "1:  ldxr x0, [x3]\n"
         "    cmp x0, x1\n"
         "    b.ge 2f\n"
         "    mov x0, x1\n"
         "2:  stxr w2, x0, [x3]\n"
         "    cbnz w2, 1b\n"
         "    ret\n");

int main(void)
{
    long word = 5;
    CHECK(raise_to(&word, 3) == 5 && raise_to(&word, 8) == 8 && word == 8);
    puts("ok");
    return 0;
}
