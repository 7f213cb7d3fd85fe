// what: return addresses as the program sees them, through backtrace and dladdr, in frames of both encodings
// build: gcc -O2 -D_GNU_SOURCE -rdynamic -funwind-tables -fno-optimize-sibling-calls {src} -o {out}
#include "arm.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>

IN_THUMB void third(void)
{
    static const char *const names[] = {"third", "second", "first", "main"};
    void *addresses[16];
    CHECK(backtrace(addresses, 16) >= 4);
    CHECK(addresses[1] == __builtin_return_address(0));
    for (int i = 0; i < 4; i++) {
        Dl_info info;
        CHECK(dladdr(addresses[i], &info) && info.dli_sname && strcmp(info.dli_sname, names[i]) == 0);
    }
}

IN_ARM void second(void (*next)(void))
{
    next();
}

IN_THUMB void first(void)
{
    second(third);
}

int main(void)
{
    first();
    puts("ok");
    return 0;
}
