// what: read-only code is changed through /proc/self/mem in every way, and by a function that then runs on into it
// build: gcc -O2 {src} -o {out}
// needs: process
// ends: exit 0
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "case.h"

enum { PAGE = 4096, WAYS = 6, LENGTH = 6 };

int constant(void), patch_and_go_on(int file, const int *value);

ASSEMBLY("fn constant\n"
         "    mov $0, %eax\n"
         "    ret\n"

         "fn patch_and_go_on\n"
         "    mov $4, %edx\n"
         "    lea 1f+1(%rip), %r10\n"
         "    mov $18, %eax # pwrite64\n"
         "    syscall\n"
         "1:  mov $0, %eax\n"
         "    ret\n");

static long put(int way, int file, off_t address, int value)
{
    struct iovec part = {&value, sizeof value};
    switch (way) {
    case 0:
        return pwrite(file, &value, sizeof value, address);
    case 1:
        return pwritev(file, &part, 1, address);
    case 2:
        return syscall(SYS_pwrite64, file, &value, sizeof value, address);
    default:
        CHECK(lseek(file, address, SEEK_SET) == address);
        return way == 3   ? write(file, &value, sizeof value)
               : way == 4 ? writev(file, &part, 1)
                          : pwritev2(file, &part, 1, -1, 0);
    }
}

int main(void)
{
    int file = open("/proc/self/mem", O_RDWR), value = 100;
    CHECK(file >= 0);
    CHECK(patch_and_go_on(file, &value) == 100);
    int (*functions[3])(void) = {constant};
    for (int i = 1; i < 3; i++) {
        void *page =
            mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (i == 1 ? MAP_32BIT : 0), -1, 0);
        CHECK(page != MAP_FAILED && mprotect(memcpy(page, (void *)constant, LENGTH), PAGE, PROT_READ | PROT_EXEC) == 0);
        functions[i] = (int (*)(void))page;
    }
    for (int way = 0; way < WAYS; way++) {
        for (int i = 0; i < 3; i++) {
            CHECK(functions[i]() != ++value);
            CHECK(put(way, file, (off_t)(uintptr_t)functions[i] + 1, value) == sizeof value);
            CHECK(functions[i]() == value);
        }
    }
    puts("every patch seen");
    return 0;
}
