/* bundle.h: a translation, packed for the hosted runtime (abi/session.h). */
#ifndef INLAY_RUN_BUNDLE_H
#define INLAY_RUN_BUNDLE_H

#include "run/placing.h"
#include "run/run.h"

/* A module's bundle ends with this. */
typedef struct {
    uint64_t place, extent; /* where it would best be, in the module's own addresses, and the room that it needs */
    uint64_t matched_patterns;
} BundleFacts;

/* The bundle for a module whose tables have been read; empty if no copy could reach all of it. */
Slice make_module_bundle(Arena *arena, const Image *image, const Target *target, const RunOptions *options,
                         const Neighbours *neighbours);

/* Generated code, translated but not yet linked. It must not move, and must be freed. */
typedef struct {
    Image image;
    UnwindTable unwind;
    Flow flow;
    Probes probes;
    Translation translation;
    uint64_t start, end; /* the bytes that it depends on */
} FragmentCode;

/* `bytes` came from the address `start`. False if there is no instruction at `entry`. */
bool translate_fragment(Arena *arena, const Target *target, const RunOptions *options, Slice bytes, uint64_t start,
                        FlowOptions flow_options, FragmentCode *out, uint64_t *matched_patterns);
/* Its counters, and its sites' words, start at these of the pool's counters. Empty if it cannot be linked. */
Slice make_fragment_bundle(Arena *arena, const FragmentCode *code, uint32_t first_counter, uint32_t first_site);

#endif
