// what: first calls into a library and into generated code, alone or beside a busy thread, timed by the program itself
// build: gcc -O2 -fPIC -shared -DLIBRARY {src} -o {out}.so && gcc -O2 -pthread {src} -o {out}
#ifdef LIBRARY
int slow_to_translate(void)
{
    return 7;
}
#else
#include "work.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static atomic_int is_spinning;

static long long now(clockid_t clock)
{
    struct timespec time;
    CHECK(clock_gettime(clock, &time) == 0);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static OPAQUE void call_library(void)
{
    void *library = dlopen("$ORIGIN/first_calls.so", RTLD_NOW);
    int (*function)(void) = library ? (int (*)(void))dlsym(library, "slow_to_translate") : NULL;
    CHECK(function && function() == 7);
}

static OPAQUE void call_generated(void)
{
    static const char mov_and_ret[] = "\xb8\x07\0\0\0\xc3";
    void *page = mmap(NULL, sizeof mov_and_ret, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED && ((int (*)(void))memcpy(page, mov_and_ret, sizeof mov_and_ret))() == 7);
}

static OPAQUE void *time_first_calls(void *unused)
{
    long long start = now(CLOCK_MONOTONIC);
    call_library();
    long long between = now(CLOCK_MONOTONIC);
    printf("call_library %lld\n", between - start);
    if (!is_spinning) {
        call_generated();
        printf("call_generated %lld\n", now(CLOCK_MONOTONIC) - between);
    }
    is_spinning = 0;
    return unused;
}

static OPAQUE void spin(void)
{
    long long start = now(CLOCK_THREAD_CPUTIME_ID);
    while (is_spinning)
        ;
    printf("spin %lld\n", now(CLOCK_THREAD_CPUTIME_ID) - start);
}

static OPAQUE void with_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, time_first_calls, NULL) == 0);
    spin();
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
    is_spinning = argc > 1 && strcmp(argv[1], "busy") == 0;
    with_thread();
    return 0;
}
#endif
