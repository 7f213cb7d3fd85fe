/* runtime_code.h: the source of the runtime (runtime/source), which `inlay` carries, since it is the user's compiler
 * that compiles it. */
#ifndef INLAY_SOURCE_RUNTIME_CODE_H
#define INLAY_SOURCE_RUNTIME_CODE_H

#include "source/compiler.h"

/* All of it for a port, as one file that includes only the system's headers. */
Slice runtime_code(Arena *arena, Port port);
/* What instrumented code needs, as C that is already preprocessed. */
void put_probe_declarations(Buffer *out);

#endif
