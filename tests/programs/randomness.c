// what: prints a line for each thing that differs from run to run: addresses, AT_RANDOM and getrandom
// build: gcc -O2 {src} -o {out}
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <unistd.h>

#include "../cases/case.h"

int main(void)
{
    unsigned long words[2];
    printf("%p %p %p %p\n", (void *)words, (void *)main, (void *)printf, sbrk(0));
    memcpy(words, (const void *)getauxval(AT_RANDOM), sizeof words);
    printf("%lx %lx\n", words[0], words[1]);
    CHECK(getrandom(words, sizeof words, 0) == sizeof words);
    printf("%lx %lx\n", words[0], words[1]);
    return 0;
}
