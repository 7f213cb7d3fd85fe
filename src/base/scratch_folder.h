/* scratch_folder.h: a temporary folder in which to run other programs. A request to end waits until it is gone. */
#ifndef INLAY_BASE_SCRATCH_FOLDER_H
#define INLAY_BASE_SCRATCH_FOLDER_H

#include "base/bytes.h"

#include <signal.h>
#include <spawn.h>

typedef struct {
    char *path; /* NULL if it could not be made */
    sigset_t mask;
    struct sigaction on_child;
} ScratchFolder;

/* Gives false, with errno, if it cannot be made. It must be closed even then. */
bool scratch_folder_open(Arena *arena, const char *parent, ScratchFolder *out);
void scratch_folder_close(const ScratchFolder *folder);

/* As posix_spawnp, with the signal mask from before the folder was opened. Destroys `streams`. */
int scratch_folder_spawn(const ScratchFolder *folder, pid_t *pid, posix_spawn_file_actions_t *streams,
                         char *const *words, char *const *environment);

/* Gives false, with errno. */
bool write_scratch_file(const char *path, Slice contents);

#endif
