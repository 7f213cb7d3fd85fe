#include "flow/names.h"

#include "base/sorted.h"
#include "image/demangle.h"

#include <fnmatch.h>

static void add_spellings(Arena *arena, NameList *names, const char *symbol)
{
    VEC_PUSH(arena, *names, symbol);
    const char *full = demangle(arena, symbol, true);
    if (full == symbol)
        return;
    VEC_PUSH(arena, *names, full);
    VEC_PUSH(arena, *names, demangle(arena, symbol, false));
}

NameList region_names(Arena *arena, const Flow *flow, const Region *region)
{
    const Image *image = flow->image;
    NameList names = {0};
    for (size_t i = VEC_COUNT_BELOW(image->symbols, region->address);
         i < image->symbols.count && image->symbols.items[i].address == region->address; i++) {
        const char *symbol = image->symbols.items[i].name, *version = strchr(symbol, '@');
        add_spellings(arena, &names, symbol);
        if (version)
            add_spellings(arena, &names, arena_printf(arena, "%.*s", (int)(version - symbol), symbol));
    }
    if (names.count)
        return names;
    const char *stub = flow_region_name(arena, flow, region);
    add_spellings(arena, &names,
                  *stub ? stub
                        : arena_printf(arena, "%s+%#llx", basename(image->path),
                                       (unsigned long long)(region->address - image->base)));
    return names;
}

bool name_matches(const char *glob, const char *name)
{
    return *name && (strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0);
}
