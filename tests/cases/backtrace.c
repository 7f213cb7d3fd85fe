// what: return addresses as the program sees them: backtrace, dladdr, __builtin_return_address, frame pointers
// build: gcc -O2 -rdynamic -fno-omit-frame-pointer -fno-optimize-sibling-calls {src} -o {out}
// needs: static
// ends: exit 0
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

static const char *name_of(void *pc)
{
    Dl_info info;
    return dladdr(pc, &info) && info.dli_sname ? info.dli_sname : "?";
}

OPAQUE void third(void)
{
    static const char *const want[] = {"third", "second", "first", "main"};
    void *pc[16], **frame = __builtin_frame_address(0);
    CHECK(backtrace(pc, 16) >= 4);
    CHECK(pc[1] == __builtin_return_address(0));
    for (int i = 0; i < 4; i++) {
        CHECK(strcmp(name_of(pc[i]), want[i]) == 0);
        puts(want[i]);
    }
    for (int i = 1; i < 4; i++, frame = frame[0])
        CHECK(frame[1] == pc[i]);
}

OPAQUE void second(void (*next)(void))
{
    next();
}
OPAQUE void first(void)
{
    second(third);
}

int main(void)
{
    first();
    return 0;
}
