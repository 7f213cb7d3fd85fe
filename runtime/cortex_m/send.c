/* send.c: get bytes out, through the debugger or through a function of the firmware's. */
#include "runtime/cortex_m/device.h"

enum { MODE_WRITE_BINARY = 5, MODE_APPEND = 8 };

static int32_t ask_debugger(uint32_t operation, uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t arguments[] = {a, b, c};
    register uint32_t r0 __asm__("r0") = operation;
    register const uint32_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1), "m"(arguments) : "memory");
    return (int32_t)r0;
}

/* For the debugger, the console in append mode is standard error. */
void send_to(const FirmwareDescriptor *descriptor, int32_t *file, bool is_console, const void *bytes, size_t size)
{
    if (descriptor->writer) {
        ((void (*)(const void *, size_t))descriptor->writer)(bytes, size);
        return;
    }
    if (*file <= 0)
        *file = is_console ? ask_debugger(DEBUGGER_OPEN, (uint32_t) ":tt", MODE_APPEND, sizeof ":tt" - 1)
                           : ask_debugger(DEBUGGER_OPEN, (uint32_t)DUMP_FILE, MODE_WRITE_BINARY, sizeof DUMP_FILE - 1);
    ask_debugger(DEBUGGER_WRITE, (uint32_t)*file, (uint32_t)bytes, size);
}
