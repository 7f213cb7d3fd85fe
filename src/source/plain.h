/* plain.h: turn preprocessed text back into a source file that another compiler can take. */
#ifndef INLAY_SOURCE_PLAIN_H
#define INLAY_SOURCE_PLAIN_H

#include "source/text.h"

Slice plain_code(Arena *arena, const SourceCode *code);

#endif
