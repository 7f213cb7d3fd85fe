/* error.h: the code that knows the cause writes the message; only a command prints it. */
#ifndef INLAY_BASE_ERROR_H
#define INLAY_BASE_ERROR_H

#include <stdbool.h>

typedef struct {
    char message[8192];
} Error;

void error_set(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Stores a message that names the file, the cause and the remedy, and gives false. */
#define fail(err, ...) (error_set((err), __VA_ARGS__), false)

#endif
