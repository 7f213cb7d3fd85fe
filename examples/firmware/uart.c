/* The first serial port, by polling. */
#include <stddef.h>
#include <stdint.h>

enum { UART_DATA, UART_STATE, UART_CONTROL, UART_DIVIDER = 4, UART_IS_FULL = 1, UART_SENDS = 1, LEAST_DIVIDER = 16 };

static volatile uint32_t *const uart = (volatile uint32_t *)0x40004000;

void uart_write(const void *bytes, size_t size)
{
    uart[UART_DIVIDER] = LEAST_DIVIDER;
    uart[UART_CONTROL] = UART_SENDS;
    for (const uint8_t *byte = bytes; size--; byte++) {
        while (uart[UART_STATE] & UART_IS_FULL)
            ;
        uart[UART_DATA] = *byte;
    }
}
