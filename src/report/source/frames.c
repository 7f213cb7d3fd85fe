/* frames.c: the innermost line travels in the profile; the calls around it are too many for that, and stay in DWARF. */
#include "report/source/frames.h"

void find_frames(Finder *finder, const ModuleMap *map, uint64_t address, SourceFrames *frames)
{
    frames->count = 0;
    MapLine row = map_line_at(map, address);
    if (!row.line)
        return;
    Scopes *scopes = find_scopes(finder, map);
    const Scope *scope = scopes ? scope_at(scopes, address) : NULL;
    VEC_PUSH(finder->arena, *frames, (SourceFrame){scope ? scope->name : "", map->files.items[row.file], row.line});
    for (; scope && scope->caller; scope = scope->caller)
        VEC_PUSH(finder->arena, *frames, (SourceFrame){scope->caller->name, scope->call_file, scope->call_line});
}
