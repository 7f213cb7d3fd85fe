// what: `copying N` copies and fills N bytes N times in each of four ways, after a copy that a handler has left
// build: gcc -O2 -g -fno-inline -D_FORTIFY_SOURCE=2 {src} -o {out}
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static char from[1 << 16], to[1 << 16];

__attribute__((noipa)) static void by_call(char *bytes, size_t n)
{
    memset(bytes, 1, n);
    __asm__ volatile("" : : : "memory");
}

__attribute__((noipa)) static void by_tail_call(char *bytes, size_t n)
{
    memmove(bytes, from, n);
}

__attribute__((noipa)) static void fortified(size_t n)
{
    memcpy(to, from, n);
}

__attribute__((noipa)) static void by_instruction(char *bytes, size_t n)
{
    size_t words = n / 4;
    __asm__ volatile("rep stosl" : "+D"(bytes), "+c"(words) : "a"(0) : "memory");
}

static sigjmp_buf escape;

static void on_fault(int number)
{
    siglongjmp(escape, number);
}

__attribute__((noipa)) static void abandon_a_copy(char *nowhere, size_t n)
{
    (void)signal(SIGSEGV, on_fault);
    if (!sigsetjmp(escape, 1))
        memmove(nowhere, from, n);
}

int main(int argc, char **argv)
{
    size_t n = strtoul(argv[argc - 1], NULL, 10);
    abandon_a_copy(mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8);
    for (size_t i = 0; i < n && n <= sizeof to; i++) {
        by_call(to, n);
        by_tail_call(to, n);
        fortified(n);
        by_instruction(to, n);
    }
    return 0;
}
