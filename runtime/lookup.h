/* lookup.h: a rewritten module's way from original addresses into its own copy. */
#ifndef INLAY_RUNTIME_LOOKUP_H
#define INLAY_RUNTIME_LOOKUP_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

/* The module that this copy of the runtime belongs to. */
extern const ModuleDescriptor inlay_descriptor;

void prepare_lookup(const ModuleDescriptor *module);
/* Where to go for an original address. If that is not an entry, the profile is told. */
uintptr_t enter_copy(const ModuleDescriptor *module, uintptr_t address);
/* The same, for what spot_for_original has found. */
uintptr_t enter_spot(const ModuleDescriptor *module, const Spot *spot);
uintptr_t look_up(uintptr_t address);
/* Notes that the thread left its block at a spot, or arrived there if `departures` is negative. */
void record_cut(const ModuleDescriptor *module, const Spot *spot, int departures);

/* table.c, for the form of table that the machine has. An empty entry reads as 0. */
void prepare_table(const ModuleDescriptor *module);
uintptr_t read_table(const ModuleDescriptor *module, uintptr_t address);
void fill_table(const ModuleDescriptor *module, uintptr_t address, uintptr_t target);

/* From the operating system's part. */
void record_event(const ModuleDescriptor *descriptor, EventKind kind, uintptr_t address, int value);
/* Whether a signal's handler has sent a thread somewhere else, from where it may come back to the middle of a block. */
bool diverts_threads(void);
/* The loaded module whose original code or copy holds the address, or NULL. */
const ModuleDescriptor *find_module(uintptr_t address);

#pragma GCC visibility pop

#endif
