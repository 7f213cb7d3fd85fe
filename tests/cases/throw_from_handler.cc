// what: C++ exceptions thrown from handlers of SIGSEGV and SIGFPE, through destructors in the faulting frame
// build: g++ -O2 -fnon-call-exceptions {src} -o {out}
// needs: static
// ends: exit 0
#include <csignal>

#include "case.h"

static int destroyed;
static int *volatile no_number;
static int (**volatile no_function)();

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

static void on_fault(int number)
{
    throw number;
}

OPAQUE static int load(volatile int *pointer)
{
    Guard guard;
    return *pointer;
}

OPAQUE static int call(int (**pointer)())
{
    Guard guard;
    return (*pointer)() + 1;
}

OPAQUE static int divide(int left, int right)
{
    Guard guard;
    return left / right;
}

int main()
{
    struct sigaction action = {};
    action.sa_handler = on_fault;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    sigaction(SIGFPE, &action, nullptr);
    for (int i = 0; i < 30; i++) {
        try {
            CHECK((i % 3 == 0 ? load(no_number) : i % 3 == 1 ? call(no_function) : divide(i, 0)) && false);
        } catch (int number) {
            CHECK(number == (i % 3 == 2 ? SIGFPE : SIGSEGV));
        }
    }
    CHECK(destroyed == 30);
    puts("30 faults caught");
    return 0;
}
