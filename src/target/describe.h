/* describe.h: what tools and reports may ask about an instruction, in terms that hold for every target. */
#ifndef INLAY_TARGET_DESCRIBE_H
#define INLAY_TARGET_DESCRIBE_H

#include "base/bytes.h"

#include <inlay/code.h>

typedef enum { PRECISION_HALF, PRECISION_SINGLE, PRECISION_DOUBLE, PRECISION_EXTENDED, PRECISION_COUNT } Precision;

enum { OPCODE_SIZE = 24 };

/* They depend only on the instruction's bytes, mode and context. The first three are as inlay/code.h defines them. */
typedef struct {
    InlayClass kind;
    uint16_t vector_width;
    uint16_t flops;
    Precision precision; /* of those operations */
    bool loads, stores;  /* the stack included */
    char opcode[OPCODE_SIZE];
} InsnFacts;

/* The bytes must start with an instruction that the Target can decode. */
typedef struct Describer {
    InsnFacts (*facts)(Slice bytes, uint64_t site);
    /* As the GNU tools show it. The text of a direct branch ends with its target. */
    const char *(*disassemble)(Arena *arena, Slice bytes, uint64_t site);
    /* How far a function's frame address is above the stack pointer when it has just been called. */
    uint8_t fresh_frame_size;
} Describer;

#endif
