// what: sets and reads the base of %gs through the kernel, with no instruction that names the register
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "case.h"

OPAQUE static void *gs_base(void)
{
    void *base;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0);
    return base;
}

int main(void)
{
    static long area[4];
    CHECK(gs_base() == NULL);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, area) == 0);
    CHECK(gs_base() == area);
    puts("base kept");
    return 0;
}
