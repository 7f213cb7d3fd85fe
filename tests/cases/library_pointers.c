// what: function pointer equality, a copy relocation and TLS across a library found through $ORIGIN
// build: gcc -O2 -fPIC -shared -DLIB {src} -Wl,-soname,$(basename {out}).so -o {out}.so && gcc -O2 -fno-pie -no-pie -rdynamic {src} {out}.so -Wl,-rpath,'$ORIGIN' -o {out}
// needs: static
// ends: exit 0
typedef int function(int);
function in_library, in_program;
function *library_view(int which);
extern int copied;
extern __thread int per_thread;

#ifdef LIB
int copied = 40;
__thread int per_thread = 7;
int in_library(int x)
{
    return in_program(x) + copied + per_thread++;
}
function *library_view(int which)
{
    return which ? in_program : in_library;
}
#else
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

int in_program(int x)
{
    return 2 * x;
}

int main(void)
{
    // Without PIE, the address of in_library is this program's PLT entry, for every module.
    CHECK(library_view(0) == in_library);
    CHECK(library_view(1) == in_program);
    CHECK(dlsym(RTLD_DEFAULT, "in_library") == (void *)in_library);
    CHECK(dlsym(RTLD_DEFAULT, "in_program") == (void *)in_program);
    puts("pointers equal");

    copied += 2;
    per_thread += 1;
    CHECK(library_view(0)(100) == 250);
    CHECK(per_thread == 9);
    puts("data shared");
    return 0;
}
#endif
