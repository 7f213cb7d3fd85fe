// what: functions with several names, cold parts with and without a frame, a tail call and a landing pad
// build: g++ -O2 -g {src} -o {out}
#include <cstdio>

#define KEPT __attribute__((noipa))

static volatile int sink;

extern "C" {
KEPT int first_name(int value)
{
    return value + 1;
}

int second_name(int value) __attribute__((alias("first_name")));

KEPT __attribute__((symver("third_name@VERSION_1"))) int versioned(int value)
{
    return value + 2;
}

KEPT static int tail_called(int value)
{
    return value * 3;
}

KEPT int tail_caller(int value)
{
    return tail_called(value + 4);
}

KEPT __attribute__((cold)) static void complain(int value)
{
    sink = value;
}

KEPT int framed(int value)
{
    if (value > 100)
        complain(value);
    return first_name(value) + value;
}

KEPT int frameless(int value)
{
    if (value > 100)
        __builtin_trap();
    return value + 5;
}
}

namespace shapes
{
KEPT int area(int side)
{
    if (side > 0)
        throw side;
    return side * side;
}
} // namespace shapes

int main(int count, char **)
{
    for (int i = 0; i < 3 * count; i++) {
        try {
            sink = shapes::area(i);
        } catch (int) {
            std::puts("caught");
        }
        sink = versioned(i) + tail_caller(i) + framed(i) + frameless(i);
    }
}
