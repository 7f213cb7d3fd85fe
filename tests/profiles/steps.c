/* The program of the stored profiles. The tests know its instructions and the numbers of its lines. */
static volatile int total;
static __attribute__((noinline)) void step(void)
{
    total++;
}

void _start(void)
{
    for (int i = 0; i < STEPS; i++)
        step();
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
