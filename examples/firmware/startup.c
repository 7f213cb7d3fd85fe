/* The vector table, and what runs before and after main. */
#include <stdint.h>

extern uint32_t data_start[], data_end[], data_in_flash[], bss_start[], bss_end[], stack_top[];

int main(void);
void on_tick(void);

/* By semihosting. QEMU ends with the status 0 or 1. */
static void stop(int status)
{
    enum { REPORT_EXCEPTION = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };
    register uint32_t operation __asm__("r0") = REPORT_EXCEPTION;
    register uint32_t reason __asm__("r1") = status ? RUN_TIME_ERROR : APPLICATION_EXIT;
    __asm__ volatile("bkpt 0xab" : : "r"(operation), "r"(reason) : "memory");
}

static void on_reset(void)
{
    for (volatile uint32_t *to = data_start, *from = data_in_flash; to < data_end;)
        *to++ = *from++;
    for (volatile uint32_t *to = bss_start; to < bss_end;)
        *to++ = 0;
    stop(main());
}

static void on_fault(void)
{
    stop(1);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {on_reset, on_fault, on_fault, [14] = on_tick}};
