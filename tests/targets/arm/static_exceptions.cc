// what: exceptions through ARM and Thumb frames of a stripped static program, whose unwinder has the index's address
// build: g++ -O2 -s -static {src} -o {out}
#include "arm.h"

static int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

IN_THUMB static void thrower(int value)
{
    Guard guard;
    if (value)
        throw value;
}

IN_ARM static double middle(int value, double kept)
{
    Guard guard;
    try {
        thrower(value);
    } catch (int caught) {
        if (caught > 1)
            throw;
        return kept + 1;
    }
    return kept;
}

int main()
{
    CHECK(middle(0, 2.5) == 2.5 && middle(1, 2.5) == 3.5 && destroyed == 4);
    try {
        middle(7, 0);
    } catch (int caught) {
        printf("%d %d\n", caught, destroyed);
        return 0;
    }
    return 1;
}
