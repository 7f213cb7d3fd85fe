// what: throws ten exceptions through three frames that have destructors
// build: g++ -O2 {src} -o {out}
#include "../cases/case.h"

extern "C" {
OPAQUE void leaf()
{
    __asm__ volatile("");
}

struct Guard {
    ~Guard()
    {
        leaf();
    }
};

OPAQUE void thrower(int depth)
{
    Guard guard;
    if (depth == 1)
        throw 7;
    if (depth > 1)
        thrower(depth - 1);
}

OPAQUE void recover()
{
    __asm__ volatile("");
}

OPAQUE void catcher()
{
    try {
        thrower(3);
    } catch (int) {
        recover();
    }
    leaf();
    __asm__ volatile("");
}
}

int main()
{
    for (int i = 0; i < 10; i++)
        catcher();
    return 0;
}
