/* workshop.h: a temporary folder, and the runs of the user's compiler that use it.
 *
 * While it is open, a request to end waits, so that the folder is always removed. */
#ifndef INLAY_SOURCE_WORKSHOP_H
#define INLAY_SOURCE_WORKSHOP_H

#include "base/error.h"
#include "base/scratch_folder.h"
#include "source/command.h"

/* In place of a wait status: Inlay itself has failed, and the workshop's error says why. */
enum { OWN_FAILURE = -1 };

typedef struct {
    Arena *arena;
    const Command *command;
    Error *err;
    ScratchFolder folder;
    const char *input; /* a file for the compiler's standard input, or NULL */
    unsigned file_count;
    int spawn_error; /* the errno of a failure to start the compiler */
} Workshop;

bool open_workshop(Workshop *shop);
void close_workshop(Workshop *shop);

/* A path in the folder that nothing has yet. */
const char *new_path(Workshop *shop, const char *name);
/* NULL on failure. */
const char *write_new_file(Workshop *shop, const char *name, Slice content);
/* Empty if it cannot be read. A zero follows the bytes. */
Buffer read_whole_file(Arena *arena, const char *path);

typedef struct {
    pid_t pid;       /* 0 if it could not be started */
    const char *log; /* which gets its standard error; NULL if the user does */
} CompilerRun;

typedef enum { SHOW_MESSAGES, KEEP_MESSAGES } Messages;

CompilerRun start_compiler(Workshop *shop, Words words, Messages messages);
/* These give a wait status, or OWN_FAILURE. */
int wait_for_compiler(CompilerRun run);
int run_compiler(Workshop *shop, Words words, Messages messages);
const char *messages_of(Workshop *shop, CompilerRun run);

#endif
