/* bolt_names.c: BOLT finds a function by any of its symbols. Local ones of one name are numbered by address, as name/1
 * and name/2. Code without a symbol is named for the start of its unwinding rules, where its region starts too. */
#include "report/export/bolt_names.h"
#include "base/keys.h"
#include "base/sorted.h"
#include "report/spell.h"

#include <inttypes.h>

/* BOLT compares bytes, so they stay as they are. It has no way to match a line break, which must only not end a line.
 */
static const char *escaped(Arena *arena, const char *name)
{
    Buffer field = {.arena = arena};
    for (; *name; name++) {
        put_characters(&field, strchr(" \\\n", *name) ? "\\" : "");
        put_bytes(&field, *name == '\n' ? "n" : name, 1);
    }
    put_u8(&field, 0);
    return (const char *)field.data;
}

static void add_symbols(Arena *arena, const Image *image, BoltFunctions *functions)
{
    Keys local_names = {0};
    unsigned *namesakes = ARENA_NEW(arena, unsigned, image->symbols.count);
    VEC_EACH (symbol, image->symbols) {
        const char *name = escaped(arena, symbol->name);
        if (symbol->is_local)
            name = arena_printf(arena, "%s/%u", name, ++namesakes[key_number(arena, &local_names, name, strlen(name))]);
        if (!symbol->is_function || !*symbol->name || (functions->count && symbol->address < VEC_LAST(*functions).end))
            continue;
        BoltFunction function = {symbol->address, symbol->address + symbol->size, name, false};
        if (functions->count && VEC_LAST(*functions).address == symbol->address)
            VEC_LAST(*functions) = function;
        else
            VEC_PUSH(arena, *functions, function);
    }
}

static BoltFunction function_without_symbol(Arena *arena, const Image *image, const MapRegion *region)
{
    const Section *section = image_section_at(image, region->address);
    bool is_stub = section && section_is_plt(section);
    const char *name = is_stub ? arena_printf(arena, "%.*s@PLT", (int)strcspn(region->name, "@"), region->name)
                               : arena_printf(arena, "__BOLT_FDE_FUNCat%" PRIx64, region->address);
    return (BoltFunction){region->address, region->address, escaped(arena, name), is_stub};
}

BoltFunctions bolt_functions(Arena *arena, const Image *image, const ModuleMap *map)
{
    BoltFunctions functions = {0};
    add_symbols(arena, image, &functions);
    size_t named = functions.count;
    VEC_EACH (region, map->regions) {
        size_t below = count_below(functions.items, named, sizeof(BoltFunction), region->address + 1);
        const BoltFunction *nearest = below ? &functions.items[below - 1] : NULL;
        if (!nearest || (region->address != nearest->address && region->address >= nearest->end))
            VEC_PUSH(arena, functions, function_without_symbol(arena, image, region));
    }
    VEC_SORT(functions);
    for (size_t i = 0; i < functions.count; i++)
        if (functions.items[i].end == functions.items[i].address)
            functions.items[i].end = i + 1 < functions.count ? functions.items[i + 1].address : image->end;
    return functions;
}

const BoltFunction *bolt_function_at(const BoltFunctions *functions, uint64_t address)
{
    size_t below = VEC_COUNT_BELOW(*functions, address + 1);
    return below && address < functions->items[below - 1].end ? &functions->items[below - 1] : NULL;
}
