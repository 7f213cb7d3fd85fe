/* describe.h: the tables that go with a translation, and the descriptor (abi/module.h) that leads to them. */
#ifndef INLAY_TRANSLATE_DESCRIBE_H
#define INLAY_TRANSLATE_DESCRIBE_H

#include "abi/module.h"
#include "image/limits.h"
#include "profile/map.h"
#include "translate/translate.h"

/* What the map says beyond the translation itself. */
typedef struct {
    const char *tool;
    const MapGap *gaps;
    size_t gap_count;
} MapFacts;

/* Tables are appended to `out`, unless they fit in the vacant bytes. */
typedef struct {
    Buffer *out;
    uint64_t address; /* of the buffer's first byte */
    uint64_t origin;  /* the descriptor's address */
    uint8_t *vacant;
    uint64_t vacant_address, vacant_size;
} TableSpace;

/* `placement->copy` must be set. Sets `placement->pointers` unless they are filled in at run time, which
 * `descriptor->pointer_count` then shows. Without `facts` there is no map. */
void describe_translation(const Translation *translation, const MapFacts *facts, bool counters_can_move,
                          TableSpace *space, Placement *placement, ModuleDescriptor *descriptor);

uint64_t counter_chunk_size(const Translation *translation);
/* Where in the window a module's counter chunk is least likely to meet another's. */
uint64_t preferred_counter_offset(const Translation *translation, const ModuleDescriptor *descriptor);

/* module_map.c */
Slice encode_module_map(Arena *arena, const Translation *translation, const MapFacts *facts);

#endif
