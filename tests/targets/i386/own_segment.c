// what: a program that has its own use for %fs, as Wine does
// build: gcc -O2 -fPIE -pie {src} -o {out}
// needs: static
// ends: exit 0
#include "../../cases/case.h"

#include <asm/ldt.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noipa, stdcall)) static int read_word(int offset)
{
    int word;
    __asm__ volatile("mov %%fs:(%1), %0" : "=r"(word) : "r"(offset) : "memory");
    return word;
}

int main(void)
{
    static int words[] = {3, 5, 7};
    static __typeof__(read_word) *volatile reader = read_word;
    struct user_desc segment = {-1, (unsigned)words, sizeof words, .seg_32bit = 1, .useable = 1};
    CHECK(syscall(SYS_set_thread_area, &segment) == 0);
    __asm__ volatile("mov %0, %%fs" : : "r"(segment.entry_number << 3 | 3));
    for (int i = 0; i < 300; i++)
        CHECK(reader(i % 3 * 4) == words[i % 3]);
    puts("ok");
}
