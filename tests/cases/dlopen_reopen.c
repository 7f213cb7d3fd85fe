// what: two plug-ins with different code take turns at one address through dlopen and dlclose, found via $ORIGIN
// build: gcc -O2 -fPIC -shared -DLIB=3 {src} -o {out}.so && gcc -O2 -fPIC -shared -DLIB=5 {src} -o {out}.2.so && gcc -O2 -DNAME=\"$(basename {out})\" {src} -Wl,-rpath,'$ORIGIN' -o {out}
// needs: process
// ends: exit 0
#ifdef LIB
static int loaded, *unloads;
static __thread int calls;
static __attribute__((constructor)) void on_load(void)
{
    loaded++;
}
static __attribute__((destructor)) void on_unload(void)
{
    ++*unloads;
}

int entry(int x, int (*back)(int), int *counter)
{
    unloads = counter;
    return back(x * LIB) + loaded + calls++;
}
#else
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

static int tenfold(int x)
{
    return 10 * x;
}

int main(void)
{
    int unloads = 0;
    for (int round = 0; round < 4; round++) {
        void *plugin = dlopen(round & 1 ? NAME ".2.so" : NAME ".so", RTLD_LAZY);
        CHECK(plugin);
        int (*entry)(int, int (*)(int), int *) = dlsym(plugin, "entry");
        int factor = round & 1 ? 5 : 3;
        CHECK(entry);
        for (int i = 0; i < 20; i++)
            CHECK(entry(i, tenfold, &unloads) == 10 * factor * i + 1 + i);
        CHECK(dlclose(plugin) == 0 && unloads == round + 1);
        printf("round %d: factor %d\n", round, factor);
    }
    return 0;
}
#endif
