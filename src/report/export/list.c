#include "report/export/list.h"

const Format *const export_formats[] = {NULL};
