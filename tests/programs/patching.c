// what: sorts twice; with an argument it first patches its own code, and makes a page of libc writable
// build: gcc -O2 -g {src} -o {out}
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "work.h"

enum { PAGE = 4096, NUMBERS = 500 };

int answer(void);
__asm__(".text\n.type answer, @function\nanswer: mov $1, %eax\nret\n.size answer, . - answer");

static OPAQUE int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static OPAQUE void sort(void)
{
    int numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = i % 3 ? i * 7919 % NUMBERS : -i;
    qsort(numbers, NUMBERS, sizeof *numbers, compare);
    call_step(NUMBERS);
}

static void protect(uintptr_t address, int protection)
{
    CHECK(mprotect((void *)(address & -(uintptr_t)PAGE), PAGE, protection) == 0);
}

int main(int argc, __attribute__((unused)) char **argv)
{
    sort();
    if (argc > 1) {
        uintptr_t immediate = (uintptr_t)answer + 1;
        protect(immediate, PROT_READ | PROT_WRITE | PROT_EXEC);
        *(volatile uint8_t *)immediate = 2;
        protect(immediate, PROT_READ | PROT_EXEC);
        protect((uintptr_t)qsort, PROT_READ | PROT_WRITE | PROT_EXEC);
    }
    sort();
    CHECK(answer() == argc);
    return 0;
}
