// what: calls pay with 1, 2, 3 and so on, in the threads and processes that its first argument names
// build: gcc -O2 -pthread {src} -o {out}
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../cases/case.h"

enum { THREADS = 3, CHILDREN = 3, PAUSE_NANOSECONDS = 20000000 };

static long payments;
static pthread_barrier_t all_paid;
static int *volatile nowhere;

OPAQUE void pay(long amount, void *payee);
OPAQUE void pay(long amount, void *payee)
{
    __asm__ volatile("" : : "r"(amount), "r"(payee));
}

static OPAQUE void *pay_all(void *stays)
{
    for (long amount = 1; amount <= payments; amount++)
        pay(amount, (void *)pay_all);
    if (stays)
        pthread_barrier_wait(&all_paid);
    while (stays)
        pause();
    return NULL;
}

static void run_threads(int count, void *stays)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, pay_all, stays) == 0);
    for (int i = 0; i < count && !stays; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void run_child(int threads)
{
    pid_t child = fork();
    if (child == 0) {
        pay_all(NULL);
        run_threads(threads, NULL);
        _exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child);
}

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void pay_slowly(void)
{
    for (long amount = 1; amount <= payments; amount++) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
        printf("%lld\n", now());
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
        pay(amount, NULL);
    }
}

/* Many pieces of code at one address: some no-ops; movabs $AMOUNT, %rdi; ret. */
static void pay_from_generated_code(void)
{
    unsigned char *code = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long amount = 1; amount <= payments; amount++) {
        size_t padding = (size_t)amount % 7;
        CHECK(mprotect(code, 4096, PROT_READ | PROT_WRITE) == 0);
        memset(code, 0x90, padding);
        memcpy(code + padding, "\x48\xbf", 2);
        memcpy(code + padding + 2, &amount, sizeof amount);
        code[padding + 10] = 0xc3;
        CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
        ((void (*)(void))code)();
    }
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    const char *how = argv[1];
    payments = strtol(argv[2], NULL, 10);
    long many = argc > 3 ? strtol(argv[3], NULL, 10) : CHILDREN;
    if (strcmp(how, "slowly") == 0)
        return pay_slowly(), 0;
    if (strcmp(how, "generated") == 0)
        return pay_from_generated_code(), 0;
    pay_all(NULL);
    if (strcmp(how, "threads") == 0)
        run_threads(THREADS, NULL);
    for (long i = 0; i < many && strcmp(how, "short_threads") == 0; i++)
        run_threads(1, NULL);
    for (long i = 0; i < many && strcmp(how, "fork") == 0; i++)
        run_child(0);
    for (long i = 0; i < many / 2 && strcmp(how, "short_processes") == 0; i++)
        run_child(1);
    if (strcmp(how, "exec") == 0)
        execl("/proc/self/exe", argv[0], "return", argv[2], (char *)NULL);
    if (strcmp(how, "daemon") == 0) {
        CHECK(daemon(1, 1) == 0 && getchar() != EOF);
        pay_all(NULL);
    }
    if (strcmp(how, "exit") == 0 || strcmp(how, "crash") == 0 || strcmp(how, "kill") == 0) {
        pthread_barrier_init(&all_paid, NULL, THREADS + 1);
        run_threads(THREADS, &all_paid);
        pthread_barrier_wait(&all_paid);
    }
    if (strcmp(how, "crash") == 0)
        *nowhere = 1;
    if (strcmp(how, "kill") == 0)
        kill(getpid(), SIGKILL);
    puts("paid");
    return 0;
}
