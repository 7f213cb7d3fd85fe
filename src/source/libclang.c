#include "source/libclang.h"

#include <dlfcn.h>

struct Libclang libclang;

static void *open_library(void)
{
    /* Debian's name, and then that of LLVM's own build. */
    void *library = dlopen("libclang-19.so.19", RTLD_LAZY);
    return library ? library : dlopen("libclang.so.19.1", RTLD_LAZY);
}

bool load_libclang(Error *err)
{
#define FUNCTION_SLOT(name) {"clang_" #name, (void **)&libclang.name},
    static const struct {
        const char *name;
        void **slot;
    } functions[] = {LIBCLANG_FUNCTIONS(FUNCTION_SLOT)};
    if (libclang.createIndex)
        return true;
    void *library = open_library();
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!library || !(*functions[i].slot = dlsym(library, functions[i].name)))
            return fail(err, "cannot load libclang 19, which parses C: %s; install the package libclang1-19",
                        dlerror());
    return true;
}

const char *take_string(Arena *arena, CXString string)
{
    const char *text = libclang.getCString(string), *copy = arena_printf(arena, "%s", text ? text : "");
    libclang.disposeString(string);
    return copy;
}
