/* analyse.h: analyse the code that was found, and ask the tool what it wants there. */
#ifndef INLAY_REWRITE_ANALYSE_H
#define INLAY_REWRITE_ANALYSE_H

#include "tool/probes.h"

/* Sets `precise` if the tool looks at return addresses. */
Probes analyse_for_tool(Arena *arena, const Tool *tool, Flow *flow, const bool *is_hidden, bool *precise);

#endif
