// what: allocates known amounts in every way, each in a function of its own, in the scene that its argument names
// build: g++ -O2 -fno-builtin -pthread {src} -o {out} && g++ -O2 -fno-builtin -pthread -fno-plt {src} -o {out}.no-plt
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../cases/case.h"

static void *volatile latest;

/* Keeps the allocation, and keeps it from being a tail call. */
static inline void *seen(void *block)
{
    latest = block;
    return block;
}

#define MAKER(name, allocation)                                                                                        \
    extern "C" OPAQUE void *name(__attribute__((unused)) void *old, __attribute__((unused)) size_t size)               \
    {                                                                                                                  \
        return seen(allocation);                                                                                       \
    }

static inline void *aligned_into(size_t size)
{
    void *block;
    return posix_memalign(&block, 64, size) == 0 ? block : nullptr;
}

MAKER(by_malloc, malloc(size))
MAKER(by_calloc, calloc(size, 4))
MAKER(by_realloc, realloc(old, size))
MAKER(by_reallocarray, reallocarray(old, size, 2))
MAKER(by_aligned_alloc, aligned_alloc(64, size))
MAKER(by_memalign, memalign(64, size))
MAKER(by_posix_memalign, aligned_into(size))
MAKER(by_strdup, strdup("eleven char"))
MAKER(by_new, operator new(size))
MAKER(by_new_array, operator new[](size, std::nothrow))
MAKER(by_aligned_new, operator new (size, std::align_val_t{64}))
MAKER(leaker, malloc(size))
MAKER(for_peak, malloc(size))
MAKER(after_peak, malloc(size))

extern "C" OPAQUE void *by_tail_call(size_t size)
{
    return malloc(size);
}

static void use_every_way()
{
    for (int i = 0; i < 10; i++) {
        free(by_malloc(nullptr, 100));
        free(by_calloc(nullptr, 50));
        free(by_reallocarray(by_realloc(by_realloc(nullptr, 10), 5000), 3000));
        free(by_aligned_alloc(nullptr, 128));
        free(by_memalign(nullptr, 70));
        free(by_posix_memalign(nullptr, 90));
        free(by_strdup(nullptr, 0));
        free(by_tail_call(33));
        operator delete(by_new(nullptr, 24), 24);
        operator delete[](by_new_array(nullptr, 48));
        operator delete (by_aligned_new(nullptr, 192), std::align_val_t{64});
        leaker(nullptr, 7);
    }
    void *first = for_peak(nullptr, 1000000), *second = for_peak(nullptr, 500000);
    free(first);
    free(after_peak(nullptr, 900000));
    free(second);
}

static void fail()
{
    void *block = leaker(nullptr, 7);
    CHECK(!by_malloc(nullptr, SIZE_MAX / 2) && !by_calloc(nullptr, SIZE_MAX / 2) && !by_realloc(block, SIZE_MAX / 2));
    CHECK(!by_realloc(by_malloc(nullptr, 100), 0));
    try {
        by_new(nullptr, SIZE_MAX / 2);
    } catch (const std::bad_alloc &) {
        free(by_calloc(nullptr, 50));
    }
}

static void *mailbox;

/* Most blocks are freed by another thread than the one that made them. */
static void *swap_blocks(void *unused)
{
    for (int i = 0; i < 20000; i++)
        free(__atomic_exchange_n(&mailbox, by_malloc(nullptr, 100), __ATOMIC_ACQ_REL));
    return unused;
}

static sigjmp_buf escape;
static void **page;

static void repair_or_escape(int)
{
    static volatile bool has_escaped;
    if (!has_escaped) {
        has_escaped = true;
        siglongjmp(escape, 1);
    }
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}

extern "C" OPAQUE void into_page()
{
    CHECK(posix_memalign(page, 64, 90) == 0);
}

/* The allocator faults twice. The first handler leaves it for good, and the second lets it finish. */
static void use_handlers()
{
    page = static_cast<void **>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    signal(SIGSEGV, repair_or_escape);
    sigsetjmp(escape, 1);
    into_page();
    free(*page);
    free(by_malloc(nullptr, 100));
}

static void use_threads()
{
    pthread_t threads[4];
    for (pthread_t &thread : threads)
        CHECK(pthread_create(&thread, nullptr, swap_blocks, nullptr) == 0);
    for (pthread_t thread : threads)
        CHECK(pthread_join(thread, nullptr) == 0);
}

static void use_child()
{
    void *inherited = by_malloc(nullptr, 100);
    pid_t child = fork();
    free(inherited);
    leaker(nullptr, 7);
    CHECK(!child || waitpid(child, nullptr, 0) == child);
}

static void use_pointer_to_free()
{
    void (*volatile release)(void *) = free;
    free(by_malloc(nullptr, 100));
    release(by_calloc(nullptr, 50));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "failures") == 0)
        fail();
    else if (strcmp(argv[1], "threads") == 0)
        use_threads();
    else if (strcmp(argv[1], "fork") == 0)
        use_child();
    else if (strcmp(argv[1], "handlers") == 0)
        use_handlers();
    else if (strcmp(argv[1], "pointer") == 0)
        use_pointer_to_free();
    else
        use_every_way();
    if (strcmp(argv[1], "abort") == 0)
        abort();
    return 0;
}
