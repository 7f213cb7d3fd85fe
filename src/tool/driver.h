/* driver.h: run a tool's results part on what its probes left, wherever that comes from.
 *
 * It runs in a process of its own (apart.h), which ends as soon as the tool fails. */
#ifndef INLAY_TOOL_DRIVER_H
#define INLAY_TOOL_DRIVER_H

#include "abi/profile.h"
#include "tool/places.h"
#include "tool/tool.h"

/* A thread of the program. It lasts to the end, since the tool may keep pointers to it. */
typedef struct {
    InlayThread shown;
    const ProcessLayout *layout;
    const ProbeThread *probes;     /* NULL once it has ended */
    const ChunkHeader *ring;       /* or NULL */
    VEC(const ChunkHeader *) kept; /* its CHUNK_KEPT */
} DrivenThread;

/* `profile_path` is as for tool_output_start. */
void driver_start(const Tool *tool, const char *profile_path);

/* Chunks are given by their headers, and must stay until their thread has ended. A thread starts with its CHUNK_THREAD,
 * after any earlier one with its number has ended. NULL if that chunk is not one of this tool's. */
DrivenThread *driver_add_thread(const ChunkHeader *chunk, const ProcessLayout *layout, uint32_t pid);
/* A CHUNK_RING or CHUNK_KEPT. */
void driver_add_chunk(DrivenThread *thread, const ChunkHeader *chunk);

typedef uint32_t RecordSpace[RING_BUFFER_SIZE / sizeof(uint32_t)];

void driver_give_records(DrivenThread *thread, const void *records, size_t size);
/* One of its ring's. */
void driver_give_buffer(DrivenThread *thread, uint32_t index, size_t size, bool may_change);
/* Gives the tool the last records, if the thread was still filling its ring's buffer number `index`. */
void driver_give_unfinished(DrivenThread *thread, uint32_t index);
void driver_end_thread(DrivenThread *thread);

/* After all threads have ended: the payload of each CHUNK_COUNTERS. */
void driver_count(uint32_t thread, uint32_t module, const uint64_t *counters);

/* Sends the results, and ends the process. */
_Noreturn void driver_finish(void);

#endif
