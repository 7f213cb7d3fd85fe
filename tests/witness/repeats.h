/* repeats.h: recognise the x86-64 string instructions that repeat.
 *
 * QEMU and the processor's single-step trap both show such an instruction once for each iteration. It executes once. */
#ifndef INLAY_TESTS_REPEATS_H
#define INLAY_TESTS_REPEATS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool is_repeated_string_instruction(const uint8_t *code, size_t size)
{
    static const uint8_t other_prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67};
    /* movs, cmps, stos, lods and scas */
    static const uint8_t opcodes[] = {0xa4, 0xa5, 0xa6, 0xa7, 0xaa, 0xab, 0xac, 0xad, 0xae, 0xaf};
    bool repeated = false;
    for (size_t i = 0; i < size; i++) {
        bool is_rex = (code[i] & 0xf0) == 0x40;
        if (code[i] == 0xf2 || code[i] == 0xf3)
            repeated = true;
        else if (!is_rex && !memchr(other_prefixes, code[i], sizeof other_prefixes))
            return repeated && memchr(opcodes, code[i], sizeof opcodes);
    }
    return false;
}

#endif
