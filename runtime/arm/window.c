/* window.c: the directory through which the copy finds a thread's counters (abi/arm.h), and patches to the copy. */
#include "context.h"
#include "runtime/linux/process.h"

void set_window(uintptr_t window)
{
    uintptr_t *directory = (uintptr_t *)(window + ARM_DIRECTORY);
    if (is_error(SYSTEM(SYS_mprotect, directory, ARM_DIRECTORY_SLOTS * sizeof *directory, PROT_READ | PROT_WRITE)))
        give_up("there is no memory for its counters");
    for (uintptr_t slot = 0; slot < ARM_DIRECTORY_SLOTS; slot++)
        directory[slot] = window + WINDOW_COUNTERS + slot * ARM_COUNTER_PAGE;
    __asm__ volatile("mcr p15, 0, %0, c13, c0, 2" : : "r"(directory) : "memory");
}

void set_base(uintptr_t pointer, uintptr_t *low_registers, uintptr_t *link)
{
    static const uint64_t mark = ARM_BASE_NOTE;
    const ModuleDescriptor *module = find_module(pointer);
    if (!module || !is_in_copy(module, pointer) || !(spot_in_copy(module, pointer).state & WAY_BASED))
        return;
    const uint16_t *note = (const uint16_t *)plain_address(pointer);
    while (*note != (uint16_t)mark || !same_bytes(note, &mark, sizeof mark))
        note++;
    *(note[4] == LINK ? link : &low_registers[note[4]]) = window_word(ARM_DIRECTORY + note[5]);
}

/* The field is the halfword of a load from the directory that ends with its offset. */
void add_to_field(uint8_t *field, int64_t shift)
{
    enum { OFFSET_BITS = 0xfff };
    uint16_t *half = (uint16_t *)field;
    uint32_t offset = (*half & OFFSET_BITS) + (uint32_t)((int32_t)shift / ARM_COUNTER_PAGE) * sizeof(uintptr_t);
    *half = (uint16_t)((*half & ~(uint32_t)OFFSET_BITS) | offset);
}

void write_jump(uintptr_t from, uintptr_t to)
{
    uint16_t *halves = (uint16_t *)plain_address(from);
    uintptr_t distance = to - (uintptr_t)halves - 4;
    if (from & CODE_MODE_MASK) {
        halves[0] = (uint16_t)(0xf000 | distance >> 12);
        halves[1] = (uint16_t)(0xb800 | (distance >> 1 & 0x7ff));
    } else {
        *(uint32_t *)from = 0xea000000 | (distance - 4) >> 2;
    }
}
