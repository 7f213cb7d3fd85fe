/* frames.h: unwinding tables for a rewritten file: the original code, the runtime and the copy together. */
#ifndef INLAY_REWRITE_FRAMES_H
#define INLAY_REWRITE_FRAMES_H

#include "translate/translate.h"

typedef struct {
    const Translation *translation;
    uint64_t copy;
    const UnwindTable *runtime;
    uint64_t runtime_address;
} FrameSources;

/* Offsets in the buffer. The index ends it. */
typedef struct {
    size_t frames, index;
} FrameTables;

/* Appends call-site tables, .eh_frame and .eh_frame_hdr to a buffer whose first byte will be at `address`. */
FrameTables put_frame_tables(Buffer *out, uint64_t address, const FrameSources *sources);

/* exception_index.c. Appends .ARM.extab and then .ARM.exidx in the same way, and gives the offset of the second. */
size_t put_exception_index(Buffer *out, uint64_t address, const FrameSources *sources);

/* Whether all the module's tables are understood, so that exceptions can pass through the copy. */
bool can_translate_frames(const Flow *flow);

/* frame_program.c: what a region's frame becomes. */
void put_frame_program(Arena *scratch, Buffer *out, const Translation *translation, const RegionCode *region,
                       const Frame *frame);
void put_call_sites(Arena *scratch, Buffer *out, uint64_t address, const FrameSources *sources,
                    const RegionCode *region, const Frame *frame);

#endif
