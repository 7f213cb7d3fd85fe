// what: a thread is cancelled while it waits, and unwinds through a signal's frame and its destructors (count varies)
// build: g++ -O2 -pthread {src} -o {out}
#include "../cases/case.h"

#include <atomic>
#include <csignal>
#include <pthread.h>
#include <unistd.h>

namespace
{
std::atomic<int> destroyed, waiting;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

OPAQUE void wait_for_ever(int)
{
    Guard guard;
    waiting++;
    for (;;)
        pause();
}

void *work(void *)
{
    Guard guard;
    signal(SIGUSR1, wait_for_ever);
    wait_for_ever(0);
    return nullptr;
}
} // namespace

int main()
{
    pthread_t thread;
    void *result = nullptr;
    CHECK(pthread_create(&thread, nullptr, work, nullptr) == 0);
    while (waiting < 1)
        usleep(1000);
    usleep(20000);
    pthread_kill(thread, SIGUSR1);
    while (waiting < 2)
        usleep(1000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    CHECK(result == PTHREAD_CANCELED && destroyed >= 2);
    puts("cancelled");
}
