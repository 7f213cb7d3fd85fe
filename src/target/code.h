/* code.h: machine code being written for one region, before it has an address.
 *
 * A region is written several times over. Each pass knows where the last one put the labels, and shortens the
 * branches that are then sure to reach. Code only ever shrinks, so a short branch never has to grow again. */
#ifndef INLAY_TARGET_CODE_H
#define INLAY_TARGET_CODE_H

#include "abi/way_back.h"
#include "base/bytes.h"

enum { NO_REGISTER = 0xff };

typedef enum {
    PLACE_LABEL,    /* in this region */
    PLACE_ORIGINAL, /* an address in the original program */
    PLACE_ENTRY,    /* where the block with this number is entered */
    PLACE_CALLEE,   /* the same, for a call that has pushed the original return address as well */
    PLACE_CARRIED,  /* the same, for code that has set the block's base register */
    PLACE_RUNTIME,  /* a RuntimeEntry */
    PLACE_DATA,     /* an offset in the ModuleData */
    PLACE_TABLE,    /* the look-up table */
    PLACE_POINTER,  /* the region's pointer with this number */
    PLACE_COUNTER,  /* the region's counter with this number */
    PLACE_SITE,     /* the word of the module's site with this number */
    PLACE_WINDOW,   /* an offset in the window */
} PlaceKind;

typedef struct {
    PlaceKind kind;
    uint64_t value;
} Place;

typedef enum {
    RUNTIME_FILL,          /* where the look-up table's empty entries lead */
    RUNTIME_SEARCH,        /* looks up the address that was pushed, and goes there */
    RUNTIME_ESCAPE,        /* the same, for an offset that follows the call */
    RUNTIME_CHECK,         /* makes sure that the module is set up and that the thread has its own counters */
    RUNTIME_CHECK_START,   /* the same, as the process starts */
    RUNTIME_CHECK_THREAD,  /* the same, without trusting the thread pointer */
    RUNTIME_CHECK_POINTER, /* the same, after the program has set that */
    RUNTIME_CHECK_FORK,    /* the same, after a call that may have forked; a runtime may leave this to the first */
    RUNTIME_SEMIHOSTING,   /* firmware is about to ask the debugger for something, perhaps to end it */
    RUNTIME_DUMP,          /* firmware is to send its counts out */
    RUNTIME_PROBES,        /* firmware is to carry out the script that follows the call */
    RUNTIME_ENTRY_COUNT,
} RuntimeEntry;

/* What hosted code can tell the runtime as it passes. */
typedef enum { HOOK_NONE, HOOK_WATCHED_FUNCTION, HOOK_BEGIN, HOOK_END } Hook;

/* Bits in a Fixup's form. */
enum {
    FORM_RELOCATED = 0x40, /* the runtime adds the module's base address to the field */
    FORM_STAYS = 0x80,     /* moving the module's counters by whole pages leaves the field as it is */
};

/* The forms of data, on any target: 4 bytes with the value, or with its distance from the field. */
enum { FORM_WORD = FORM_STAYS | 0x3e, FORM_DISTANCE };

/* A field that gets its value once all places have addresses. */
typedef struct {
    uint64_t value; /* of the Place */
    uint32_t offset;
    uint8_t kind; /* PlaceKind */
    uint8_t form; /* the target's own code for the field's shape */
} Fixup;

/* A stretch of code with one meaning in the original program (abi/way_back.h). It lasts until the next one. */
typedef struct {
    uint32_t offset;
    uint32_t state;
    uint32_t original; /* from the module's base */
    uint32_t frame;    /* the same: the instruction whose unwinding rules hold here */
} WaySpan;

/* Where in the original program a thread is. */
typedef struct {
    uint64_t address;
    uint32_t state;
} Position;

/* What holds for all the code of a module. */
typedef struct {
    const struct Target *target;
    uint64_t base;
    uint64_t code, code_size; /* the original addresses that the look-up table covers */
    bool is_relocatable;      /* else every address is known, and small enough for an immediate operand */
    bool is_hosted;           /* it is for `inlay run` (abi/hosted.h), and not for a rewritten file */
    bool is_far;              /* hosted: the copy may be any distance from the original */
    bool watches_stack;       /* hosted: the runtime wants to know when the stack unwinds past a point */
    bool packs_table;         /* MODULE_PACKS_TABLE */
    bool shares_counters;     /* all threads count in the module's data */
    bool is_spread;           /* the target's far jump does not reach across the module and its copy */
    bool calls_by_doors;      /* firmware: every function has a door, so a call through a pointer can stay as it is */
} Layout;

typedef struct {
    Arena *arena;
    const Layout *layout;
    Buffer bytes;
    VEC(Fixup) fixups;
    VEC(WaySpan) spans;
    uint64_t frame;        /* the `frame` of new spans; 0 for their own address */
    bool is_last_pass;     /* only then are fixups and spans kept */
    bool uses_red_zone;    /* the region may keep data below the stack pointer */
    bool checks_alignment; /* it may run with traps on unaligned data */
    /* For a target with a Convention. These are set for each thing that is written. */
    uint64_t free;                   /* the registers that are dead just before it, and all through a twin jump */
    uint64_t live_after;             /* those that are live after the block's last instruction */
    const uint8_t *source;           /* the bytes of that instruction */
    uint8_t base;                    /* the region's register for the address of its counters, or NO_REGISTER */
    uint32_t counters, page;         /* as in a Carry (translate/translate.h) */
    bool is_based;                   /* it holds that address here, and is not among the free ones */
    uint32_t *labels;                /* offsets in the bytes */
    uint32_t label_count;            /* the label with this number is the target's own */
    uint8_t mode;                    /* of the region's instructions */
    uint8_t callee_mode;             /* of the place that put_call is given */
    uint32_t group_start, group_end; /* for the target: instructions that share a context, which the next may join */
    const struct Run *block;         /* the one being written, if no probe can look between its instructions */
    /* Offsets as they would be if every alignment took the most padding: distances between them are upper bounds. */
    uint32_t *label_bounds, *earlier_label_bounds;
    VEC(uint32_t) branch_bounds;
    size_t branch_count;
    uint32_t unused_padding;
    uint32_t aligned_offset; /* this offset will have an aligned address */
    bool is_aligned;         /* some of it asked for padding */
} Code;

void code_start(Code *code, Arena *arena, const Layout *layout, uint32_t label_count);
void code_start_pass(Code *code, bool is_last_pass);
void code_bind(Code *code, uint32_t label);
/* Starts a span here. */
void code_mark(Code *code, Position position);
/* Marks what was just written as the instruction of `size` bytes at `position`, moved as a whole. */
void code_mark_moved(Code *code, Position position, size_t start, size_t size);
/* Adds the empty span that ends a region. */
void code_mark_end(Code *code);
/* Appends a field of `size` bytes for the address of a place. */
void code_put_field(Code *code, Place place, unsigned form, size_t size);
/* Whether the branch about to be written is sure to lie within `reach` bytes of its target. Ask once per branch. */
bool code_is_near(Code *code, Place target, uint32_t reach);
/* The same, and whether the target lies ahead. */
bool code_is_ahead(Code *code, Place target, uint32_t reach);
/* How many bytes of padding to write for an alignment; none if that would take more than `most`. */
size_t code_padding(Code *code, uint32_t alignment, uint32_t most);

static inline Position with_state(Position position, uint32_t state)
{
    return (Position){position.address, (position.state & (WAY_SIDE | WAY_PROBED)) | state};
}

/* The place at an offset in the module's chunk of counters. */
static inline Place chunk_place(const Code *code, uint32_t offset)
{
    return (Place){PLACE_COUNTER, (uint64_t)(((int64_t)offset - code->counters) / (int64_t)sizeof(uint64_t))};
}

#endif
