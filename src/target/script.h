/* script.h: a sequence of probes as data, for a target whose copy only calls the runtime (abi/script.h). */
#ifndef INLAY_TARGET_SCRIPT_H
#define INLAY_TARGET_SCRIPT_H

#include "target/probing.h"

/* The state of the span that leads to the call. The one that leads back, with the script, is also SCRIPT_TAIL. */
void script_mark(Code *code, Position at, uint32_t state);
void script_put(Code *code, const Sequence *sequence);

/* For a Probing. No probe is put in line, and nothing out of line. */
Snippet script_make_snippet(Arena *arena, Slice code, uint64_t address);
void script_put_aside(Code *code, const Sequence *sequence, Position at);

#endif
