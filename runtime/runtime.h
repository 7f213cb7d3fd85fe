/* runtime.h: the code that runs inside the instrumented program.
 *
 * There are two builds of it: one that each rewritten module carries (lookup.h, linux/), and one that `inlay run` puts
 * into a process (hosted/). Neither uses a library, a vector register or a variable: their state is at a fixed
 * address. Much of it runs on the program's stack, which may be tiny. */
#ifndef INLAY_RUNTIME_RUNTIME_H
#define INLAY_RUNTIME_RUNTIME_H

#include "abi/module.h"
#include "abi/profile.h"
#include "abi/way_back.h"

#include <stddef.h>

/* A target's flags may set these. The first is the bits of a code pointer that say how the code is encoded. The second
 * is added to the runtime's fixed addresses, where programs would be in their way. */
#ifndef CODE_MODE_MASK
#define CODE_MODE_MASK 0
#endif
#ifndef FIXED_BASE
#define FIXED_BASE 0
#define ABOVE_FIXED_BASE ""
#else
#define ABOVE_FIXED_BASE " above " SPELLED(FIXED_BASE)
#endif

#define SPELLED_(number) #number
#define SPELLED(number) SPELLED_(number)

#pragma GCC visibility push(hidden)

static inline uintptr_t plain_address(uintptr_t pointer)
{
    return pointer & ~(uintptr_t)CODE_MODE_MASK;
}

extern const char inlay_runtime_end[];

static inline uintptr_t module_address(const ModuleDescriptor *module, int64_t place)
{
    return (uintptr_t)module + (uintptr_t)place;
}

#define MODULE_PART(Type, module, member) ((Type *)module_address((module), (module)->member))

static inline ModuleData *module_data(const ModuleDescriptor *module)
{
    return MODULE_PART(ModuleData, module, data);
}

static inline bool is_in_code(const ModuleDescriptor *module, uintptr_t address)
{
    return address - module_address(module, module->code) < module->code_size;
}

static inline bool is_in_copy(const ModuleDescriptor *module, uintptr_t address)
{
    return address - module_address(module, module->copy) < module->copy_size;
}

/* The processor may have no instruction for it, and there is no library. */
static inline uint32_t count_bits(uint64_t bits)
{
    uint32_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

/* An address in the copy, the original one that it stands for, and the state there. `copy` is 0 if there is none.
 * Both have the mode, as pointers do. */
typedef struct {
    uintptr_t copy, original;
    uint32_t state;
} Spot;

/* What the runtime keeps in the frame of a signal while its handler runs. */
typedef struct {
    uintptr_t restorer;
    const ModuleDescriptor *module; /* whose copy was interrupted, or NULL */
    Spot interrupted;
    uintptr_t shown_address;
} SignalNote;

typedef struct {
    uintptr_t start, end;
    uint32_t state;
} CopySpan;

/* spans.c */
uint64_t next_uleb(const uint8_t **at);
Spot spot_in_copy(const ModuleDescriptor *module, uintptr_t address);
CopySpan span_in_copy(const ModuleDescriptor *module, uintptr_t address);
void for_each_entry(const ModuleDescriptor *module, void (*visit)(const ModuleDescriptor *, const Spot *));

static inline EventKind cut_kind(uint32_t state)
{
    return (state & WAY_SIDE) == WAY_BEFORE ? EVENT_CUT_BEFORE : EVENT_CUT_AFTER;
}

/* Where control can go into the copy for an original address. If `wanted` is WAY_ENTRY or WAY_IN_PLACE, that is such a
 * span if it has one. Otherwise it is inside its block, and past its probes if `wanted` is WAY_PROBED. */
Spot spot_for_original(const ModuleDescriptor *module, uintptr_t address, uint32_t wanted);

/* What is wanted in order to start an interrupted instruction again. */
static inline uint32_t way_to_repeat(const Spot *spot)
{
    return spot->state & WAY_SIDE ? spot->state & WAY_PROBED : WAY_ENTRY;
}

/* fields.c. Adds `shift` to the quantity that a list of the copy's fields assumes. The copy must be writable. */
void shift_fields(const ModuleDescriptor *module, int64_t list, uint64_t size, int64_t shift);

typedef struct {
    ProfileEvent *events;
    size_t count;
} EventTable;

/* event_table.c */
EventTable event_table_at(uintptr_t chunk, size_t index);
/* False if there is no room. */
bool add_to_table(const EventTable *table, uint64_t key, int value);

/* strings.c. The compiler may call the first two by itself. */
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
/* The first reads no further than the first difference; the second is quicker. */
bool same_bytes(const void *a, const void *b, size_t size);
bool same_block(const void *a, const void *b, size_t size);
size_t text_length(const char *text);

enum { TEXT_CAPACITY = 4096 + 256 };

/* A string that is cut short when it is full. Zeroed, it is empty. */
typedef struct {
    size_t length;
    char bytes[TEXT_CAPACITY];
} Text;

void text_cut(Text *text, size_t length);
void text_add(Text *text, const char *more);
void text_add_number(Text *text, uintptr_t number);

#pragma GCC visibility pop

#endif
