// what: two loops, with a pause in which a test can set their counters just short of 32 bits
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include "../../cases/case.h"

enum { ROUNDS = 12345 };

/* The flags are live all through the second loop, so its count keeps them. */
ASSEMBLY("fn plain_loop; mov 4(%esp), %ecx; .globl plain_step; plain_step: sub $1, %ecx; jnz plain_step; ret\n"
         "fn flags_loop; mov 4(%esp), %ecx; stc; .globl flags_step; flags_step: dec %ecx; jnz flags_step\n"
         "sbb %eax, %eax; ret\n");
void plain_loop(int rounds);
int flags_loop(int rounds);

int main(void)
{
    for (int half = 0; half < 2; half++) {
        plain_loop(ROUNDS);
        CHECK(flags_loop(ROUNDS) == -1);
        puts("waiting");
        fflush(stdout);
        getchar();
    }
}
