#include "report/code/list.h"

const View *const code_views[] = {NULL};
