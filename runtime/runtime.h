/* runtime.h: the code that runs inside the instrumented program.
 *
 * It uses no library and no vector register. It has no variables: each module carries its own copy of this code, and
 * what they share is found through a fixed page (linux/process.h). Most of it runs on the program's stack, which may
 * be tiny, and can be interrupted by a signal whose handler comes here again. */
#ifndef INLAY_RUNTIME_RUNTIME_H
#define INLAY_RUNTIME_RUNTIME_H

#include "abi/module.h"
#include "abi/profile.h"
#include "abi/way_back.h"

#include <stddef.h>

#pragma GCC visibility push(hidden)

/* The module that this copy of the runtime belongs to. */
extern const ModuleDescriptor inlay_descriptor;
extern const char inlay_runtime_end[];
/* Where the look-up table leads for an empty entry, and for an address outside the module. */
extern const char inlay_fill[], inlay_leave[];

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

/* An address in the copy, the original one that it stands for, and the state there. `copy` is 0 if there is none. */
typedef struct {
    uintptr_t copy, original;
    uint32_t state;
} Spot;

/* spans.c */
uint64_t next_uleb(const uint8_t **at);
Spot spot_in_copy(const ModuleDescriptor *module, uintptr_t address);
/* Where control can go into the copy for an original address: at its entry if it has one and `wants_entry`, and
 * otherwise inside its block. */
Spot spot_for_original(const ModuleDescriptor *module, uintptr_t address, bool wants_entry);

/* lookup.c */
void prepare_lookup(const ModuleDescriptor *module);
/* Where to go for an original address. If that is not an entry, the profile is told. */
uintptr_t enter_copy(const ModuleDescriptor *module, uintptr_t address, bool wants_entry);
uintptr_t look_up(uintptr_t address);
/* Notes that the thread left its block at a spot, or arrived there if `departures` is negative. */
void record_cut(const ModuleDescriptor *module, const Spot *spot, int departures);

/* From the operating system's part. */
void record_event(const ModuleDescriptor *module, EventKind kind, uintptr_t address, int value);
/* The loaded module whose original code or copy holds the address, or NULL. */
const ModuleDescriptor *find_module(uintptr_t address);

/* strings.c. The compiler may call the first two by itself. */
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
bool same_bytes(const void *a, const void *b, size_t size);
size_t text_length(const char *text);

enum { TEXT_CAPACITY = 4096 + 256 };

/* A string that is cut short when it is full. Zeroed, it is empty. */
typedef struct {
    size_t length;
    char bytes[TEXT_CAPACITY];
} Text;

void text_cut(Text *text, size_t length);
void text_add(Text *text, const char *more);
void text_add_number(Text *text, uint64_t number);

#pragma GCC visibility pop

#endif
