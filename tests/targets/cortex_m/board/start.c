/* start.c: the vector table, and the way from reset to main. Output and exit go by semihosting. */
#include "board.h"

extern char data_start[], data_end[], data_source[], bss_start[], end[], stack_top[];
void initialise_monitor_handles(void);
void __libc_init_array(void);
int main(void);

void _init(void)
{
}

void _fini(void)
{
}

static void unexpected(void)
{
    puts("an unexpected exception");
    exit(2);
}

__attribute__((weak, alias("unexpected"))) Handler on_svc, on_pend_sv, on_tick;

__attribute__((section(".vectors"))) Handler *const vectors[VECTOR_COUNT] = {
    (Handler *)stack_top, reset, unexpected, unexpected, [SVC] = on_svc, [PEND_SV] = on_pend_sv, on_tick};

void reset(void)
{
#ifdef __ARM_FP
    REGISTER(0xe000ed88) = 0xf << 20;
#endif
    memcpy(data_start, data_source, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(end - bss_start));
    initialise_monitor_handles();
    __libc_init_array();
    exit(main());
}
