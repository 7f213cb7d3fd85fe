// what: real-time signals from another thread keep their order and number when the queue is full (count varies)
// build: gcc -O2 -pthread {src} -o {out}
// needs: process
// ends: exit 0
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "case.h"

enum { KINDS = 3, EACH = 3000, QUEUE = 64 };

static volatile int received[KINDS];
static pthread_t receiver;
static char alternate[1 << 17];

/* Only the first kind asks for the alternate stack. The others nest there, or are on the ordinary one. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    int kind = number - SIGRTMIN;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    CHECK(sigismember(&mask, number) && !sigismember(&mask, SIGUSR1));
    CHECK(!sigismember(&((ucontext_t *)context)->uc_sigmask, number));
    CHECK(kind || (size_t)((char *)&mask - alternate) < sizeof alternate);
    CHECK(info->si_value.sival_int == received[kind]++);
}

static void *send_all(void *unused)
{
    for (int i = 0; i < EACH; i++)
        for (int kind = 0; kind < KINDS; kind++)
            while (pthread_sigqueue(receiver, SIGRTMIN + kind, (union sigval){.sival_int = i}))
                sched_yield();
    return unused;
}

int main(void)
{
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){QUEUE, QUEUE});
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    for (int kind = 0; kind < KINDS; kind++) {
        struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | (kind ? 0 : SA_ONSTACK)};
        sigaction(SIGRTMIN + kind, &action, NULL);
    }
    receiver = pthread_self();
    pthread_t sender;
    pthread_create(&sender, NULL, send_all, NULL);
    double rounds = 0, twice = 0; /* vector state must survive too */
    while (pthread_tryjoin_np(sender, NULL)) {
        CHECK(munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1) == 0);
        rounds++;
        twice += 2;
        CHECK(twice == 2 * rounds);
        sched_yield();
    }
    sched_yield();
    for (int kind = 0; kind < KINDS; kind++)
        CHECK(received[kind] == EACH);
    puts("ok");
}
