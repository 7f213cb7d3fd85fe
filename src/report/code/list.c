#include "report/code/list.h"

const View *const code_views[] = {&view_mix,    &view_opcode,      &view_flops, &view_loop,
                                  &view_branch, &view_disassembly, NULL};
