/* files.h: the system calls for files, in the forms that are alike on every Linux, whatever its word size. */
#ifndef INLAY_RUNTIME_LINUX_FILES_H
#define INLAY_RUNTIME_LINUX_FILES_H

#include "runtime/linux/system.h"

#include <linux/stat.h>
#include <linux/uio.h>

/* SYS_preadv or SYS_pwritev. They take the offset in two words, of which a 64-bit kernel reads only the first. */
static inline long transfer_at(long call, long file, const struct iovec *pieces, size_t count, uint64_t offset)
{
    return SYSTEM(call, file, pieces, count, offset, offset >> 32);
}

/* Of the file at `path`, or of the open `file` if that is "". */
static inline long get_status(long file, const char *path, struct statx *status)
{
    return SYSTEM(SYS_statx, file, path, AT_EMPTY_PATH, STATX_TYPE | STATX_UID | STATX_INO | STATX_SIZE, status);
}

static inline uint32_t own_user(void)
{
#ifdef SYS_geteuid32
    return (uint32_t)SYSTEM(SYS_geteuid32);
#else
    return (uint32_t)SYSTEM(SYS_geteuid);
#endif
}

static inline uint64_t device_of(const struct statx *status)
{
    return (uint64_t)status->stx_dev_major << 32 | status->stx_dev_minor;
}

#endif
