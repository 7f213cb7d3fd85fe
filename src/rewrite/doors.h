/* doors.h: the jumps that lead from the original code into the copy. */
#ifndef INLAY_REWRITE_DOORS_H
#define INLAY_REWRITE_DOORS_H

#include "profile/map.h"
#include "translate/translate.h"

typedef struct {
    uint32_t block;
    uint64_t jump; /* where the far jump goes; if that is not the block, a near jump leads there */
} Door;

typedef struct {
    const JumpForm *near, *far;
    VEC(Door) doors;
    VEC(MapGap) gaps;     /* by address */
    bool *has_door;       /* for each block */
    bool *calls_in_place; /* as in a TranslateRequest */
    bool start_is_shut;   /* the entry point has a door but no room for a jump, so the file's header must name it */
} Doors;

typedef struct {
    bool precise;
    bool copies_own_code; /* the program copies its frameless code elsewhere, where a jump would go astray */
    bool is_spread; /* the copy is out of a far jump's reach, so that serves as the near one, and leads to a veneer */
    const bool *is_left_out; /* as in a TranslateRequest */
} DoorOptions;

Doors plan_doors(Arena *arena, const Flow *flow, DoorOptions options);
/* Writes the jumps into `file`, which holds the original file's bytes. */
void write_doors(const Doors *doors, const Translation *translation, uint64_t copy, uint8_t *file);

#endif
