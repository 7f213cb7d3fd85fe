// what: calls that never return and returns that were never called: retpolines, call/pop, push/ret
// build: gcc -O2 -fcf-protection=none -mindirect-branch=thunk -mfunction-return=thunk {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

int load_by_popped_pc(void);
int jump_by_return(int x, int (*target)(int));
int found_by_pc = 1234;

ASSEMBLY("fn load_by_popped_pc\n"
         "    call 1f\n"
         "1:  pop %rax\n"
         "    add $found_by_pc - 1b, %rax\n"
         "    mov (%rax), %eax\n"
         "    ret\n"

         "fn jump_by_return\n"
         "    push %rsi\n"
         "    ret\n");

static OPAQUE int twice(int x)
{
    return 2 * x;
}
static OPAQUE int square(int x)
{
    return x * x;
}
static int (*volatile table[])(int) = {twice, square};

int main(void)
{
    for (int i = 0; i < 200; i++) {
        int want = i & 1 ? i * i : 2 * i;
        CHECK(table[i & 1](i) == want);
        CHECK(jump_by_return(i, table[i & 1]) == want);
        CHECK(load_by_popped_pc() == 1234);
    }
    puts("thunks ok");
    return 0;
}
