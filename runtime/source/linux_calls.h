/* linux_calls.h: system calls whose names are plain words, or which tests like to stand in for.
 *
 * ISO C leaves such names to the program. Its own `read` or `unlink` would be linked in place of the C library's. */
#ifndef INLAY_RUNTIME_SOURCE_LINUX_CALLS_H
#define INLAY_RUNTIME_SOURCE_LINUX_CALLS_H

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int kernel_open(const char *path, int flags, int mode)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_LARGEFILE, mode);
}

static inline ssize_t kernel_read(int file, void *buffer, size_t size)
{
    return syscall(SYS_read, file, buffer, size);
}

static inline void kernel_close(int file)
{
    syscall(SYS_close, file);
}

static inline int kernel_unlink(const char *path)
{
    return (int)syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

static inline int kernel_flock(int file, int operation)
{
    return (int)syscall(SYS_flock, file, operation);
}

static inline pid_t kernel_getpid(void)
{
    return (pid_t)syscall(SYS_getpid);
}

#endif
