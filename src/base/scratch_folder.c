#include "base/scratch_folder.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

/* If SIGCHLD were ignored, there would be no status to wait for. */
bool scratch_folder_open(Arena *arena, const char *parent, ScratchFolder *out)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaddset(&blocked, endings[i]);
    sigprocmask(SIG_BLOCK, &blocked, &out->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &out->on_child);
    out->path = mkdtemp(arena_printf(arena, "%s%sinlay-XXXXXX", parent, *basename(parent) ? "/" : ""));
    return out->path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void scratch_folder_close(const ScratchFolder *folder)
{
    enum { OPEN_FOLDERS = 2 };
    if (folder->path)
        nftw(folder->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    sigaction(SIGCHLD, &folder->on_child, NULL);
    sigprocmask(SIG_SETMASK, &folder->mask, NULL);
}

int scratch_folder_spawn(const ScratchFolder *folder, pid_t *pid, posix_spawn_file_actions_t *streams,
                         char *const *words, char *const *environment)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &folder->mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(pid, *words, streams, &attributes, words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(streams);
    return error;
}

bool write_scratch_file(const char *path, Slice contents)
{
    FILE *file = fopen(path, "we");
    bool is_written = file && (!contents.size || fwrite(contents.data, contents.size, 1, file) == 1);
    return file && fclose(file) == 0 && is_written;
}
