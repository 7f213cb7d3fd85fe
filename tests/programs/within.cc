// what: calls step 1,000 times before and after work::inside, which it enters and leaves as its argument says
// build: g++ -O2 -fno-optimize-sibling-calls -pthread {src} -o {out}
#include <csetjmp>
#include <pthread.h>
#include <string_view>

extern "C" {
#include "work.h"
}

static std::jmp_buf way_out;
static std::string_view how;

static void *bystander(void *unused)
{
    call_step(500);
    return unused;
}

static OPAQUE void leave()
{
    if (how == "longjmp")
        std::longjmp(way_out, 1); // NOLINT(cert-err52-cpp)
    if (how == "exception")
        throw 1;
    if (how == "thread") {
        pthread_t thread;
        CHECK(pthread_create(&thread, nullptr, bystander, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
    }
}

namespace work
{
// 10 steps on the way in at each level, and 1 on the way out.
OPAQUE void inside(int levels)
{
    call_step(10);
    if (levels > 1)
        inside(levels - 1);
    else
        leave();
    call_step(1);
}
} // namespace work

static OPAQUE void visit()
{
    try {
        if (setjmp(way_out) == 0) // NOLINT(cert-err52-cpp)
            work::inside(how == "return" ? 1 : 3);
    } catch (int) {
    }
}

// Its calls are deeper on the stack than work::inside ever was.
static OPAQUE void step_from_below()
{
    volatile char room[4096];
    room[0] = 0;
    call_step(1000 + room[0]);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    how = argv[1];
    call_step(1000);
    for (int i = 0; i < 2; i++) {
        visit();
        step_from_below();
    }
    return 0;
}
