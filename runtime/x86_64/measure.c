/* measure.c: what a repeated, masked or gathering instruction is about to touch (abi/x86_64.h). i386 has it too.
 *
 * The program's vector and mask registers are read where they stand, since no probe has changed them. */
#include "runtime/probe/probe.h"

#include "abi/x86_64.h"

typedef struct {
    uint64_t address, size;
} Extent;

typedef union {
    int8_t bytes[64];
    int32_t words[16];
    int64_t wide_words[8];
} Vector;

static unsigned field(uint64_t how, unsigned shift)
{
    return (uint8_t)(how >> shift);
}

/* Runs the instruction for the register with that number. */
#define FOR_REGISTER(number, numbers, instruction, operand)                                                            \
    __asm__ volatile(".irp n, " numbers "\ncmp $\\n, %1\njne 1f\n" instruction "\n1:\n.endr"                           \
                     : "=m"(operand)                                                                                   \
                     : "r"(number)                                                                                     \
                     : "cc")

#define LOW_EIGHT "0, 1, 2, 3, 4, 5, 6, 7"
#ifdef __x86_64__
#define AVX_REGISTERS LOW_EIGHT ", 8, 9, 10, 11, 12, 13, 14, 15"
#define ALL_REGISTERS AVX_REGISTERS ", 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31"
#else
#define AVX_REGISTERS LOW_EIGHT
#define ALL_REGISTERS LOW_EIGHT
#endif

static Vector read_vector(unsigned number, uint64_t how)
{
    Vector vector = {0};
    if (how & X86_MEASURE_VECTOR_MASK)
        FOR_REGISTER(number, AVX_REGISTERS, "vmovdqu %%ymm\\n, %0", vector);
    else
        FOR_REGISTER(number, ALL_REGISTERS, "vmovdqu64 %%zmm\\n, %0", vector);
    return vector;
}

/* A bit for each of the first lanes. Only processors that have lanes of bytes and words have masks wider than 16. */
static uint64_t read_mask(uint64_t how, unsigned lanes)
{
    unsigned number = field(how, X86_MEASURE_MASK_SHIFT), element = field(how, X86_MEASURE_ELEMENT_SHIFT);
    uint64_t mask = 0;
    if (how & X86_MEASURE_VECTOR_MASK) {
        Vector vector = read_vector(number, how);
        for (unsigned lane = 0; lane < lanes; lane++)
            mask |= (uint64_t)(vector.bytes[(lane + 1) * element - 1] < 0) << lane;
    } else if (lanes > 16) {
        FOR_REGISTER(number, LOW_EIGHT, "kmovq %%k\\n, %0", mask);
    } else {
        uint16_t narrow = 0;
        FOR_REGISTER(number, LOW_EIGHT, "kmovw %%k\\n, %0", narrow);
        mask = narrow;
    }
    return lanes < 64 ? mask & ((UINT64_C(1) << lanes) - 1) : mask;
}

/* It stops where the instruction would fault. */
static uint64_t count_comparisons(uint64_t how, uint64_t address, uint64_t count, uint64_t other, int64_t step)
{
    size_t element = field(how, X86_MEASURE_ELEMENT_SHIFT);
    bool is_scan = field(how, X86_MEASURE_KIND_SHIFT) == X86_MEASURE_SCAN, until_equal = how & X86_MEASURE_UNTIL_EQUAL;
    for (uint64_t done = 0; done < count; done++) {
        uint64_t offset = done * (uint64_t)step, left, right = other;
        if (inlay_read(&left, address + offset, element) < element ||
            (!is_scan && inlay_read(&right, other + offset, element) < element))
            return done;
        if (same_bytes(&left, &right, element) == until_equal)
            return done + 1;
    }
    return count;
}

static Extent measure_string(uint64_t how, uint64_t address, uint64_t count, uint64_t other)
{
    int64_t element = field(how, X86_MEASURE_ELEMENT_SHIFT);
    bool is_backward = this_thread()->odd_flags & DIRECTION_FLAG;
    if (field(how, X86_MEASURE_KIND_SHIFT) != X86_MEASURE_REPEAT)
        count = count_comparisons(how, address, count, other, is_backward ? -element : element);
    uint64_t size = count * (uint64_t)element;
    return (Extent){is_backward && size ? address + (uint64_t)element - size : address, size};
}

static Extent measure_vector(uint64_t how, uint64_t address)
{
    uint64_t element = field(how, X86_MEASURE_ELEMENT_SHIFT);
    unsigned kind = field(how, X86_MEASURE_KIND_SHIFT), lane = field(how, X86_MEASURE_LANE_SHIFT);
    uint64_t mask = read_mask(how, kind == X86_MEASURE_GATHER ? lane + 1 : lane);
    if (kind == X86_MEASURE_GATHER) {
        lane %= sizeof(Vector) / sizeof(int32_t);
        Vector indices = read_vector(field(how, X86_MEASURE_INDEX_SHIFT), how);
        int64_t index = how & X86_MEASURE_WIDE_INDEX ? indices.wide_words[lane] : indices.words[lane];
        return (Extent){address + (uint64_t)index * field(how, X86_MEASURE_SCALE_SHIFT), mask >> lane ? element : 0};
    }
    if (!mask)
        return (Extent){address, 0};
    if (kind == X86_MEASURE_PACKED)
        return (Extent){address, count_bits(mask) * element};
    uint64_t first = (uint64_t)__builtin_ctzll(mask), end = 64 - (uint64_t)__builtin_clzll(mask);
    return (Extent){address + first * element, (end - first) * element};
}

static Extent measure_indexed(uint64_t how, uint64_t address, uint64_t index)
{
    unsigned element = field(how, X86_MEASURE_ELEMENT_SHIFT), unused = 64 - 8 * element;
    if (field(how, X86_MEASURE_KIND_SHIFT) == X86_MEASURE_TABLE)
        return (Extent){address + (uint8_t)index, 1};
    return (Extent){address + ((uint64_t)((int64_t)(index << unused) >> unused >> 3) & -(uint64_t)element), element};
}

/* Leaves the address and the size in two of the thread's captured values. */
FOR_THE_COPY void inlay_measure(uint64_t slot, uint64_t how, uint64_t address, uint64_t count, uint64_t other);
void inlay_measure(uint64_t slot, uint64_t how, uint64_t address, uint64_t count, uint64_t other)
{
    unsigned kind = field(how, X86_MEASURE_KIND_SHIFT);
    Extent extent = kind <= X86_MEASURE_SCAN    ? measure_string(how, address, count, other)
                    : kind >= X86_MEASURE_TABLE ? measure_indexed(how, address, count)
                                                : measure_vector(how, address);
    this_thread()->scratch.captured[slot] = (uintptr_t)extent.address;
    this_thread()->scratch.captured[slot + 1] = extent.size;
}
