/* disassemble.h: a function's instructions as text. */
#ifndef INLAY_REPORT_CODE_DISASSEMBLE_H
#define INLAY_REPORT_CODE_DISASSEMBLE_H

#include "report/code/reader.h"

/* A string for each item of the graph's `lengths`, with the names of the code that it refers to; or NULL if the code
 * cannot be read. The strings are not yet printable. */
const char **disassemble_function(Arena *arena, CodeReader *reader, const Function *function);

#endif
