// what: longjmp out of deep recursion, __builtin_longjmp, and ucontext coroutines on their own stacks
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "case.h"

static jmp_buf top;
static void *light[5];
static volatile int entered, returned;

static OPAQUE void descend(int depth, int builtin)
{
    entered++;
    if (depth > 0)
        descend(depth - 1, builtin);
    else if (builtin == 1)
        __builtin_longjmp(light, 1);
    else if (builtin == 0)
        longjmp(top, 1);
    returned++;
}

static ucontext_t scheduler, task[2];
static int yielded, finished;

static OPAQUE void yield(int id, int value)
{
    yielded = value;
    swapcontext(&task[id], &scheduler);
}

static void generate(int id)
{
    for (int i = 1; i <= 20; i++)
        yield(id, id ? i * i : i);
    yielded = 0;
    finished++;
}

static OPAQUE int run_coroutines(void)
{
    static char stack[2][32768];
    volatile int sum = 0;
    for (int id = 0; id < 2; id++) {
        getcontext(&task[id]);
        task[id].uc_stack = (stack_t){.ss_sp = stack[id], .ss_size = sizeof stack[id]};
        task[id].uc_link = &scheduler;
        makecontext(&task[id], (void (*)(void))generate, 1, id);
    }
    for (int turn = 0; finished < 2; turn++) {
        swapcontext(&scheduler, &task[turn & 1]);
        sum += yielded;
    }
    return sum;
}

int main(void)
{
    for (volatile int round = 0; round < 10; round++) {
        if (!setjmp(top))
            descend(9, 0);
        if (!__builtin_setjmp(light))
            descend(4, 1);
    }
    CHECK(entered == 150 && returned == 0);
    int sum = run_coroutines();
    CHECK(sum == 3080);
    printf("%d frames abandoned\ncoroutines gave %d\n", entered, sum);
    return 0;
}
