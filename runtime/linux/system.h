/* system.h: Linux system calls. A failure is a negative errno. */
#ifndef INLAY_RUNTIME_LINUX_SYSTEM_H
#define INLAY_RUNTIME_LINUX_SYSTEM_H

#include "machine.h"

#include <asm/errno.h>
#include <asm/signal.h>
#include <linux/fcntl.h>
#include <linux/mman.h>
#include <linux/time_types.h>

#define SYSTEM_CALL_(number, a, b, c, d, e, f, ...)                                                                    \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYSTEM(...) SYSTEM_CALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Whatever is mapped is a multiple of PAGE, which suits every kernel for the machine. */
enum { PAGE = LARGEST_PAGE, SMALLEST_PAGE = 4096, STATUS_INLAY_FAILED = 125, NANOSECONDS = 1000000000 };

static inline void *fixed_address(uintptr_t address)
{
    __asm__("" : "+r"(address)); /* or the compiler takes a constant address for an empty object */
    return (void *)address;
}

static inline _Noreturn void give_up(const char *cause)
{
    static const char prefix[] = "inlay: the instrumented program cannot run: ";
    SYSTEM(SYS_write, 2, prefix, sizeof prefix - 1);
    SYSTEM(SYS_write, 2, cause, text_length(cause));
    SYSTEM(SYS_write, 2, "\n", 1);
    for (;;)
        SYSTEM(SYS_exit_group, STATUS_INLAY_FAILED);
}

static inline uintptr_t whole_pages(uintptr_t size)
{
    return (size + PAGE - 1) & ~(uintptr_t)(PAGE - 1);
}

/* With 32 bits, addresses are often negative too. */
static inline bool is_error(long result)
{
    enum { MOST_ERRORS = 4095 };
    return result < 0 && result >= -MOST_ERRORS;
}

/* Gives the address or an error. */
static inline long map_pages(uintptr_t address, size_t size, int protection, int flags, long file, uint64_t offset)
{
#ifdef SYS_mmap2
    enum { UNIT = 4096 };
    return SYSTEM(SYS_mmap2, address, size, protection, flags, file, offset / UNIT);
#else
    return SYSTEM(SYS_mmap, address, size, protection, flags, file, offset);
#endif
}

/* Zeroed private memory, at `address` unless that is 0. Gives 0 on failure. */
static inline uintptr_t map_memory(uintptr_t address, size_t size, int protection)
{
    long result = map_pages(address, size, protection,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0), -1, 0);
    return is_error(result) ? 0 : (uintptr_t)result;
}

/* The same at an address that may be taken, which it then leaves alone. */
static inline bool map_if_free(uintptr_t address, size_t size)
{
    long result =
        map_pages(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (!is_error(result) && result != (long)address) /* an emulator may take the address as only a hint */
        SYSTEM(SYS_munmap, result, size);
    return result == (long)address;
}

/* In nanoseconds. */
static inline uint64_t clock_now(int clock)
{
    struct __kernel_timespec now = {0};
#ifdef SYS_clock_gettime64
    SYSTEM(SYS_clock_gettime64, clock, &now);
#else
    SYSTEM(SYS_clock_gettime, clock, &now);
#endif
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

static inline long open_file(const char *path, int flags)
{
    return SYSTEM(SYS_openat, AT_FDCWD, path, flags | O_LARGEFILE | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
}

/* Gives the mask as it was. */
static inline uint64_t block_signals(void)
{
    uint64_t all = UINT64_MAX, mask = 0;
    SYSTEM(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof all);
    return mask;
}

static inline void restore_signals(uint64_t mask)
{
    SYSTEM(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}

/* The kernel reads the signal set before it finds the operation invalid. */
static inline bool is_readable(const void *word)
{
    return SYSTEM(SYS_rt_sigprocmask, -1, word, 0, sizeof(uint64_t)) != -EFAULT;
}

#endif
