/* linux.h: the runtime in a Linux process. It uses the C library, so it serves any processor.
 *
 * Every program and shared library has a hidden copy of the runtime. They find one Process, which points into none of
 * them, so a library can be unloaded. */
#ifndef INLAY_RUNTIME_SOURCE_LINUX_H
#define INLAY_RUNTIME_SOURCE_LINUX_H

#include "runtime/source/core.h"
#include "runtime/source/linux_calls.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/types.h>

typedef struct Mapping {
    struct Mapping *next;
    ChunkHeader header; /* a copy, which can be read without touching the file */
    ChunkHeader *chunk;
} Mapping;

typedef struct {
    char bytes[PATH_MAX + 64];
} Path;

typedef struct {
    pthread_mutex_t mutex;
    sigset_t signals; /* these three are as they were before the lock was taken */
    int error_number, cancel_state;
    pid_t pid;
    bool has_steady_ticks;
    Recorder recorder;
    char *free_memory, *memory_end;
    Mapping *first, *last;

    Path request; /* absolute; with `is_default`, all but the process id and the ending */
    Path path;    /* empty if there is no file, and all goes into memory */
    bool is_default, is_discarded, has_complained;
    dev_t device;
    ino_t inode;
} Process;

/* Set by the first inlay_system_lock. */
extern Process *inlay_process;

/* linux_file.c. Gives false if there is not even memory for the header. */
bool inlay_start_profile(Process *process);
/* Passing the limit on the size of files would raise SIGXFSZ. */
bool inlay_may_grow_to(uint64_t size);
/* In a child of fork: moves the modules, and the chunks of this thread, to a new file at the same addresses. */
void inlay_restart_profile(Process *process, const Thread *thread);

/* linux_name.c */
void inlay_read_request(Process *process, ProfileHeader *header);
/* Opens and locks this process's file, and sets the path. Gives the descriptor, or -1 with errno set. */
int inlay_claim_file(Process *process, bool is_child);
/* Tells this process from an earlier one that had its id. It is kept in the last word of the header's page. */
uint64_t inlay_start_time(void);
/* Reads as much as fits, and gives the size. */
size_t inlay_read_file(const char *path, char *buffer, size_t size);

#endif
