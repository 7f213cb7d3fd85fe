// what: closes every descriptor, forbids new ones, drops its directory and environment, and leaves by _exit
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "case.h"

int main(void)
{
    syscall(SYS_close_range, 3, ~0u, 0);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    CHECK(chdir("/") == 0 && clearenv() == 0);

    // New descriptors take the lowest free numbers, and nobody else may write to them.
    int ends[2];
    CHECK(pipe2(ends, O_NONBLOCK) == 0 && ends[0] == 3 && ends[1] == 4);
    for (int fd = 5; fd < 64; fd++)
        CHECK(dup(4) == fd);
    volatile int sum = 0;
    for (int i = 0; i < 1000; i++)
        sum += i;
    char byte;
    CHECK(sum == 499500 && read(3, &byte, 1) == -1);

    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    CHECK(open("/dev/null", O_RDONLY) == -1);
    puts("no descriptors left");
    fflush(stdout);
    for (int fd = 0; fd < 64; fd++)
        close(fd);
    _exit(0);
}
