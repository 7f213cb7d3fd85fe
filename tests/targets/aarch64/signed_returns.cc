// what: landing marks and signed return addresses, with exceptions through them, and branches that check a signature
// build: g++ -O2 -march=armv8.3-a -mbranch-protection=bti+pac-ret+leaf+b-key {src} -o {out}
#include "../../cases/case.h"

extern "C" long call_signed(long (*)(long), long), jump_signed(long (*)(long), long);

ASSEMBLY("fn call_signed\n"
         "    paciasp\n"
         "    stp x29, x30, [sp, -16]!\n"
         "    mov x2, x0\n"
         "    mov x0, x1\n"
         "    pacia x2, x1\n"
         "    blraa x2, x1\n"
         "    ldp x29, x30, [sp], 16\n"
         "    retaa\n"
         "fn jump_signed\n"
         "    bti c\n"
         "    mov x16, x0\n"
         "    mov x0, x1\n"
         "    pacizb x16\n"
         "    brabz x16\n");

namespace
{
int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

OPAQUE long descend(long depth)
{
    Guard guard;
    if (depth == 0)
        throw 42L;
    return depth < 0 ? -depth : descend(depth - 1) + 1;
}
} // namespace

int main()
{
    try {
        descend(5);
    } catch (long value) {
        CHECK(value == 42 && destroyed == 6);
    }
    CHECK(call_signed(descend, -7) == 7 && jump_signed(descend, -8) == 8 && call_signed(labs, -9) == 9);
    puts("ok");
}
