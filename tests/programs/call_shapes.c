// what: makes a known number of calls, in the shape that its argument names
// build: gcc -O2 -pthread {src} -o {out}
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "../cases/case.h"

/* After a call, this keeps it from becoming a jump. */
#define NO_TAIL() __asm__ volatile("")

enum { STACK_SIZE = 1 << 16 };

static OPAQUE void leaf(void)
{
    NO_TAIL();
}

static OPAQUE void leaves(long count)
{
    for (long i = 0; i < count; i++)
        leaf();
}

static OPAQUE void left(void)
{
    leaves(3);
    NO_TAIL();
}

static OPAQUE void right(void)
{
    leaves(5);
    left();
    NO_TAIL();
}

static OPAQUE void tree(void)
{
    for (int i = 0; i < 10; i++) {
        left();
        right();
    }
}

static OPAQUE void busy(void)
{
    for (int i = 0; i < 20; i++)
        leaves(1000);
    tree();
    NO_TAIL();
}

static OPAQUE void nap(void)
{
    usleep(20000);
    NO_TAIL();
}

static OPAQUE void sleeper(void)
{
    leaves(10);
    nap();
    NO_TAIL();
}

static OPAQUE void ping(int rounds);

static OPAQUE void pong(int rounds)
{
    if (rounds > 1)
        ping(rounds - 1);
    NO_TAIL();
}

static OPAQUE void ping(int rounds)
{
    pong(rounds);
    NO_TAIL();
}

static OPAQUE void recursion(void)
{
    ping(20000);
    NO_TAIL();
}

static OPAQUE void hop(int rounds);

static OPAQUE void skip(int rounds)
{
    if (rounds > 1)
        hop(rounds - 1);
}

static OPAQUE void hop(int rounds)
{
    skip(rounds);
}

static OPAQUE void forward(void)
{
    leaves(2);
}

static OPAQUE void tail_calls(void)
{
    hop(1000);
    forward();
    leaf();
    NO_TAIL();
}

static OPAQUE __attribute__((cold)) void rare(void)
{
    NO_TAIL();
}

static OPAQUE void split(int round)
{
    if (round % 5 == 0) {
        rare();
        rare();
    }
    leaf();
    NO_TAIL();
}

static OPAQUE void cold_part(void)
{
    for (int i = 0; i < 10; i++)
        split(i);
}

static OPAQUE int compare(const void *left_text, const void *right_text)
{
    return strcmp(left_text, right_text);
}

static OPAQUE void callback(void)
{
    char words[][2] = {"h", "g", "f", "e", "d", "c", "b", "a"};
    qsort(words, 8, sizeof *words, compare);
    leaf();
    NO_TAIL();
}

static sigjmp_buf escape;

static OPAQUE void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else if (depth == 1)
        siglongjmp(escape, 1);
    NO_TAIL();
}

static OPAQUE void long_jumps(void)
{
    for (volatile int i = 0; i < 10; i++) {
        if (!sigsetjmp(escape, 0))
            descend(5);
        leaf();
    }
}

static OPAQUE void handler(int number)
{
    leaf();
    if (number == SIGUSR2)
        siglongjmp(escape, 1);
}

static OPAQUE void interrupted(int number)
{
    CHECK(raise(number) == 0);
    leaf();
    NO_TAIL();
}

/* The handlers run on this stack, then on one far below it, and then on one just above the frames that they stop. */
static OPAQUE void signals(void)
{
    static char below[STACK_SIZE];
    char above[STACK_SIZE];
    char *const stacks[] = {NULL, below, above};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR2, &action, NULL) == 0);
    for (volatile int i = 0; i < 3; i++) {
        CHECK(!stacks[i] || sigaltstack(&(stack_t){.ss_sp = stacks[i], .ss_size = STACK_SIZE}, NULL) == 0);
        interrupted(SIGUSR1);
        if (!sigsetjmp(escape, 1))
            interrupted(SIGUSR2);
        leaf();
    }
}

static _Alignas(16) char stacks[2][STACK_SIZE];
static ucontext_t scheduler, tasks[2];

static OPAQUE void yield(ucontext_t *from, ucontext_t *to)
{
    CHECK(swapcontext(from, to) == 0);
    leaf();
    NO_TAIL();
}

static OPAQUE void producer(void)
{
    for (;;)
        yield(&tasks[0], &tasks[1]);
}

static OPAQUE void consumer(void)
{
    for (;;)
        yield(&tasks[1], &scheduler);
}

static void make_tasks(void)
{
    for (int i = 0; i < 2; i++) {
        CHECK(getcontext(&tasks[i]) == 0);
        tasks[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_SIZE};
        makecontext(&tasks[i], i ? consumer : producer, 0);
    }
}

static OPAQUE void coroutines(void)
{
    make_tasks();
    for (int i = 0; i < 10; i++)
        yield(&scheduler, &tasks[0]);
}

static OPAQUE void *schedule(void *unused)
{
    yield(&scheduler, &tasks[0]);
    return unused;
}

static OPAQUE void migration(void)
{
    make_tasks();
    for (int i = 0; i < 10; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, schedule, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
}

void switch_by_return(void **from, void *to);
void switch_by_jump(void **from, void *to);

#define SAVE "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi); mov %rsi, %rsp\n"
#define RESTORE "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
ASSEMBLY("fn switch_by_return\n" SAVE RESTORE "ret\n"
         "fn switch_by_jump\n" SAVE RESTORE "pop %rcx; jmp *%rcx\n");

static void *main_sp, *fiber_sp;

static OPAQUE void fiber(void)
{
    for (;;) {
        leaf();
        switch_by_jump(&fiber_sp, main_sp);
    }
}

static OPAQUE void fibers(void)
{
    void **top = (void **)(stacks[0] + STACK_SIZE);
    top[-2] = (void *)fiber;
    fiber_sp = top - 8;
    for (int i = 0; i < 10; i++) {
        switch_by_return(&main_sp, fiber_sp);
        leaves(1);
    }
}

static OPAQUE void *worker(void *unused)
{
    leaves(1000);
    return unused;
}

static OPAQUE void threads(void)
{
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&workers[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(workers[i], NULL) == 0);
}

static OPAQUE pid_t spawn(void)
{
    pid_t child = fork();
    leaf();
    return child;
}

static OPAQUE void forking(void)
{
    pid_t child = spawn();
    leaves(child ? 3 : 20);
    CHECK(!child || waitpid(child, NULL, 0) == child);
}

static OPAQUE void fall(volatile int *nowhere)
{
    *nowhere = 0; /* NOLINT: the crash is what is tested */
}

static OPAQUE void crash(void)
{
    tree();
    fall(NULL);
    NO_TAIL();
}

int main(int argc, char **argv)
{
#define SHAPE(function)                                                                                                \
    {                                                                                                                  \
#function, function                                                                                            \
    }
    static const struct {
        const char *name;
        void (*make)(void);
    } shapes[] = {
        SHAPE(tree),      SHAPE(busy),     SHAPE(sleeper),    SHAPE(recursion), SHAPE(tail_calls),
        SHAPE(cold_part), SHAPE(callback), SHAPE(long_jumps), SHAPE(signals),   SHAPE(coroutines),
        SHAPE(migration), SHAPE(fibers),   SHAPE(threads),    SHAPE(forking),   SHAPE(crash),
    };
    for (int i = 1; i < argc; i++)
        for (size_t j = 0; j < sizeof shapes / sizeof *shapes; j++)
            if (strcmp(argv[i], shapes[j].name) == 0)
                shapes[j].make();
    return 0;
}
