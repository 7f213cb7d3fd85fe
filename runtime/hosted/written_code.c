/* written_code.c: notice code that the program changes through /proc/self/mem, which ignores protections.
 *
 * There the offset in the file is the address. So few calls need a closer look: those with an offset that could be an
 * address of code, and, once the process has made such a seek in /proc, its plain writes. */
#include "runtime/hosted/hosted.h"

#include <asm/statfs.h>
#include <linux/fs.h>
#include <linux/magic.h>

#define BEYOND_FILES (UINT64_C(1) << 40)

static bool is_in_proc(uintptr_t descriptor)
{
    struct statfs system = {0};
    return SYSTEM(SYS_fstatfs, descriptor, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static bool has_offset(const uintptr_t *r)
{
    return r[RAX] != SYS_write && r[RAX] != SYS_writev && r[R10] != UINTPTR_MAX;
}

bool may_write_code(const Control *control)
{
    const uintptr_t *r = control->registers;
    bool is_seek = r[RAX] == SYS_lseek;
    uintptr_t offset = is_seek ? r[RSI] : r[R10];
    uintptr_t size = r[RAX] == SYS_pwrite64 ? r[RDX] : PAGE;
    bool is_in_file = (intptr_t)offset < (intptr_t)BEYOND_FILES; /* as is any seek backwards */
    if ((is_seek || has_offset(r)) && is_in_file && !meets_area(offset, offset + size))
        return false;
    if (!is_in_proc(r[RDI]))
        return false;
    uint8_t *watched = fixed_address(HOSTED_WATCHED_CALLS);
    if (is_seek)
        watched[SYS_write] = watched[SYS_writev] = WATCHED_SOMETIMES;
    return !is_seek;
}

long write_code(const Control *control)
{
    const uintptr_t *r = control->registers;
    long start = has_offset(r) ? (long)r[R10] : SYSTEM(SYS_lseek, r[RDI], 0, SEEK_CUR);
    lock();
    long size = pass_system_call(control);
    if (start > 0 && size > 0)
        on_written((uintptr_t)start, (uint64_t)size);
    unlock();
    return size;
}
