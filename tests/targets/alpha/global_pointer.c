// what: the global pointer, worked out from t12, from a return address and from a branch that links; tables relative to it
// build: gcc -O2 -msmall-data {src} -o {out}
#include "../../cases/case.h"

static int near_data = 5;

/* Finds the variable with no help from its caller. */
OPAQUE int without_a_pointer(void)
{
    int value;
    __asm__ volatile("clr $29\nbr $29, 1f\n1: ldgp $29, 0($29)\n"
                     "ldah %0, near_data($29) !gprelhigh\nldl %0, near_data(%0) !gprellow"
                     : "=r"(value)
                     : "m"(near_data));
    return value;
}

OPAQUE int by_table(int choice)
{
    switch (choice) {
    case 0:
        return near_data++;
    case 1:
        return abs(atoi("-3")) + near_data; /* the library's pointer is another */
    case 2:
        return without_a_pointer();
    case 3:
        return near_data *= 2;
    case 4:
        return -near_data;
    case 5:
        return 100;
    default:
        return 0;
    }
}

int main(void)
{
    int (*volatile through)(int) = by_table;
    const int expected[] = {5, 9, 6, 12, -12, 100, 0};
    for (int i = 0; i < 7; i++)
        CHECK((i % 2 ? through(i) : by_table(i)) == expected[i]);
    puts("ok");
    return 0;
}
