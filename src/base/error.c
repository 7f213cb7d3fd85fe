#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(Error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}
