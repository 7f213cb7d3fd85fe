/* pool.h: a store in one block of memory, which is read out as a profile when someone asks. */
#ifndef INLAY_RUNTIME_SOURCE_POOL_H
#define INLAY_RUNTIME_SOURCE_POOL_H

#include "runtime/source/core.h"

/* `memory` is zeroed and aligned for any integer. With `copies_maps`, units may go away. */
Recorder *inlay_open_pool(void *memory, size_t size, const char *command, bool copies_maps);

typedef void WriteBytes(void *sink, const void *bytes, size_t size);

/* The size of the profile as it stands. */
uint64_t inlay_pool_size(void);
/* Writes the profile as it was when it had that size, with the counts of now. It needs no lock. */
void inlay_write_pool(uint64_t size, WriteBytes *write, void *sink);

#endif
