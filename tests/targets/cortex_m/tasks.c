// what: unprivileged tasks that preempt each other, with nested handlers and a vector table in RAM (count varies)
// build: gcc -O2 {src} -o {out}
#include "board/board.h"

#ifndef TASK_CONTROL
#define TASK_CONTROL "1" /* takes privileges away */
#define CALLS 20000
#endif

enum { TASKS = 3, STACK_WORDS = 256, SAVED_WORDS = 16, PERIOD = 1499, PEND = 1 << 28 };

static _Alignas(128) Handler *table[VECTOR_COUNT];
static _Alignas(8) uint32_t stacks[TASKS + 1][STACK_WORDS];
static uint32_t *saved[TASKS + 1], running = TASKS, ticks, switches, ended;

OPAQUE uint32_t counted(uint32_t value)
{
    return value % 2 ? value * 3 + 1 : value / 2 + 7;
}

static void tick(void)
{
    counted(ticks++);
    INTERRUPT_CONTROL = PEND;
}

OPAQUE uint32_t *next_task(uint32_t *stack)
{
    counted(switches++);
    saved[running] = stack;
    running = (running + 1) % TASKS;
    return saved[running];
}

__attribute__((naked)) void on_pend_sv(void)
{
    __asm__("mrs r0, psp; stmdb r0!, {r4-r11}; bl next_task; ldmia r0!, {r4-r11}; msr psp, r0;"
            "movs r0, #" TASK_CONTROL "; msr control, r0; mvn lr, #2; bx lr");
}

void on_svc(void)
{
    const uint8_t **frame;
    __asm__("mrs %0, psp" : "=r"(frame));
    CHECK(frame[6][-2] == 42);
    if (++ended < TASKS)
        return;
    TICK_CONTROL = 0;
    (void)fprintf(stderr, "%lu calls\n", TASKS * CALLS + ticks + switches);
    exit(0);
}

OPAQUE uint32_t work(uint32_t value)
{
    for (int i = 0; i < CALLS; i++)
        value = counted(value);
    return value;
}

OPAQUE void task(uint32_t value)
{
    work(value);
    __asm__ volatile("svc #42");
    for (;;)
        ;
}

/* The tasks differ only in their outermost calls. */
#define ENTRY(name)                                                                                                    \
    OPAQUE void name(void)                                                                                             \
    {                                                                                                                  \
        task(27);                                                                                                      \
    }
ENTRY(first)
ENTRY(second)
ENTRY(third)

int main(void)
{
    static Handler *const entries[TASKS] = {first, second, third};
    for (int i = 0; i < TASKS; i++) {
        saved[i] = &stacks[i][STACK_WORDS - SAVED_WORDS];
        saved[i][SAVED_WORDS - 2] = (uintptr_t)entries[i] - 1;
        saved[i][SAVED_WORDS - 1] = 1 << 24;
    }
    memcpy(table, vectors, sizeof table);
    table[SYS_TICK] = tick;
    VECTOR_TABLE = (uintptr_t)table;
    PRIORITIES = 0x40ff0000;
    __asm__ volatile("msr psp, %0" : : "r"(&stacks[TASKS][STACK_WORDS]) : "memory");
    start_ticks(PERIOD);
    for (;;)
        ;
}
